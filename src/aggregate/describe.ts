import { checkOptions } from "../common/check-options.js";
import type { ValueKind } from "../records/kernel/exports.js";
import type { Input, InputFormat, ReadOptions } from "../records/options.js";
import { planReading } from "../records/plan.js";
import { JOB_OPTIONS, withInputs } from "../records/read/with-inputs.js";
import { parseRows } from "../records/row-format.js";
import type { Layout } from "../records/sniff/layout.js";
import { columnsOf } from "../records/sniff/locate-column.js";
import type { Profile } from "../records/sniff/value-style.js";
import type { ResourceOptions } from "../records/workspace.js";
import type { Terms } from "./options.js";
import type { Statistic, StatisticTerm } from "./parse-terms.js";
import { runAggregation } from "./run-aggregation.js";

export interface ColumnDescription {
  name: string;
  /** `number` and `time` hold for every value that is not missing. */
  kind: ValueKind | "empty";
  missing: number;
  min: string | null;
  max: string | null;
  example: string | null;
}

export interface Description {
  format: InputFormat;
  /** For CSV and TSV. */
  delimiter: string | undefined;
  header: boolean;
  decimal: "." | ",";
  rows: number;
  /** For JSON Lines, the paths of the first records. */
  columns: ColumnDescription[];
}

/** Each column's statistics: as text, and as the kind of value that the head suggests. */
const FACTS: [Statistic, isText: boolean][] = [
  ["count", true],
  ["min", true],
  ["max", true],
  ["first", true],
  ["count", false],
  ["min", false],
  ["max", false],
];

/** Reads all of the input, and tells its format and what each column holds. */
export async function describe(
  inputs: Input | readonly Input[],
  options: ReadOptions & ResourceOptions = {},
): Promise<Description> {
  checkOptions(options, JOB_OPTIONS);
  return withInputs(inputs, options, async (job) => {
    const requests = (model: Layout) => columnsOf(model).map((column) => ({ column, kind: likelyKind }));
    const planned = await planReading(job.sources, requests, job.settings, job.workspace.signal);
    const { model, plan, uses } = planned;
    const term = { heading: "", typed: "", lenient: true };
    const facts = uses.flatMap((use) =>
      FACTS.map(([statistic, isText]) => ({ statistic, use: isText ? { ...use, kind: "text" as const } : use })),
    );
    const statistics: StatisticTerm[] = [
      { ...term, statistic: "count", column: undefined },
      ...facts.map(({ statistic, use }) => ({ ...term, statistic, column: { text: "", number: use.column + 1 } })),
    ];
    const terms: Terms = { keys: [], statistics, filter: undefined, order: [], limit: Infinity, exactKeys: false };
    let values: (string | null)[] = [];
    const rowFormat = { style: "arrays", names: statistics.map(() => ""), quoteNumbers: true } as const;
    const add = (bytes: Uint8Array): void => {
      [values] = parseRows<(string | null)[]>(bytes);
    };
    await runAggregation(job, terms, { rowFormat, add }, { ...planned, uses: facts.map(({ use }) => use) });

    const rows = Number(values[0]);
    const columns = uses.map(({ column, kind }, place): ColumnDescription => {
      const [present, leastText, greatestText, example, valid, min, max] = values.slice(1 + place * FACTS.length);
      const common = { name: plan.columns[column].name, kind, missing: rows - Number(present), min, max, example };
      if (present === "0") return { ...common, kind: "empty" };
      return valid === present ? common : { ...common, kind: "text", min: leastText, max: greatestText };
    });
    const { syntax, delimiter, decimalMark = "." } = model.dialect;
    return {
      format: syntax === "delimited" ? (delimiter === "\t" ? "tsv" : "csv") : syntax,
      delimiter: syntax === "delimited" ? delimiter : undefined,
      header: model.headerBytes !== undefined,
      decimal: decimalMark,
      rows,
      columns,
    };
  });
}

function likelyKind({ presentCount, numberCount, timeCount }: Profile): ValueKind {
  return numberCount === presentCount ? "number" : timeCount === presentCount ? "time" : "text";
}
