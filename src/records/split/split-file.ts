import { checkOptions } from "../../common/check-options.js";
import { parseSize } from "../../common/units.js";
import { distinctNames, parseColumnName } from "../columns.js";
import { itemsOf } from "../expression.js";
import { openSources } from "../input/source.js";
import { Kernel } from "../kernel/kernel.js";
import { checkReadOptions, FORMAT_OPTIONS, type FormatOptions, type Input } from "../options.js";
import { type ColumnRequest, type PlannedInput, planReading, type ReadPlan } from "../plan.js";
import { cutRecords } from "../read/cut-records.js";
import type { Layout } from "../sniff/layout.js";
import { columnsOf } from "../sniff/locate-column.js";
import { recordsText } from "../totals-row.js";

const PARTS_PER_WORKER = 16;
const SMALLEST_PART_BYTES = 64 * 2 ** 10;
const LARGEST_PART_BYTES = 4 * 2 ** 20;

export interface SplitFileOptions extends FormatOptions {
  /** The columns that records should have; by default, all. Fewer are faster. */
  columns?: string | readonly string[];
  /** About how many bytes a part holds. */
  size?: number | string;
}

/** Whole records of one input, for `readRecords`. */
export interface FilePart {
  /** Its `start`, `end` and `firstLine` are the part's. */
  input: PlannedInput;
  columns: ReadPlan["columns"];
  /** The name of each column in a record; undefined for whole JSON records. */
  names: string[] | undefined;
  /** The text itself, when the input is not a file that a worker can read a range of. */
  bytes: Uint8Array | undefined;
}

/** Splits files or streams at the ends of records, which it finds exactly, by scanning ahead of the workers. */
export function splitFile(
  inputs: Input | readonly Input[],
  options: SplitFileOptions = {},
): (concurrency: number) => AsyncIterable<FilePart> {
  checkOptions(options, ["columns", "size", ...FORMAT_OPTIONS]);
  const settings = checkReadOptions(options);
  const size = options.size === undefined ? undefined : parseSize(options.size, "size");
  const chosen = options.columns === undefined ? undefined : itemsOf(options.columns, "columns").map(parseColumnName);
  const everyColumn = (model: Layout): ColumnRequest[] =>
    model.json ? [] : columnsOf(model).map((column) => ({ column, kind: "text" }));

  return async function* (concurrency) {
    const sources = await openSources(inputs, settings.encoding);
    try {
      const requests = chosen?.map((column): ColumnRequest => ({ column, kind: "text" })) ?? everyColumn;
      const { plan, uses, model, textBytes } = await planReading(sources, requests, settings, undefined);
      const names = plan.columns.map(
        ({ name }, place) => chosen?.[uses.findIndex(({ column }) => column === place)].text ?? name,
      );
      const even = Math.ceil(textBytes / (concurrency * PARTS_PER_WORKER));
      const partBytes = size ?? Math.min(Math.max(even, SMALLEST_PART_BYTES), LARGEST_PART_BYTES);
      const common = { columns: plan.columns, names: model.json && !chosen ? undefined : distinctNames(names) };
      for (const [place, input] of plan.inputs.entries()) {
        const kernel = new Kernel();
        for await (const { offset, firstLine, bytes } of cutRecords(
          kernel,
          recordsText(sources[place], input.start, input.totals),
          input,
          partBytes,
          () => sources[place].growth !== "none",
        )) {
          const end = Math.min(offset + bytes.length, input.end);
          const range = { ...input, start: offset, end, firstLine, headerBytes: undefined };
          yield { ...common, input: range, bytes: input.path === undefined ? new Uint8Array(bytes) : undefined };
        }
        kernel.release();
      }
      for (const source of sources) source.checkLastLine();
    } finally {
      for (const source of sources) source.close();
    }
  };
}
