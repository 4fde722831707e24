// Most jobs on many files have one header in all of them. Those files need no search for a delimiter or a header, and
// only the columns in use need sampling.
import { LF } from "../../../common/bytes.js";
import type { Source } from "../../../io/input/source.js";
import { mayEndInTotals } from "../totals-row.js";
import { measureRows } from "./header.js";
import { type Layout, type LayoutRequest, latestMonthOf, SAMPLE_ROWS } from "./layout.js";
import { formatOfName } from "./syntax.js";

const CHECKED_ROWS = 4;
const LEAST_CHECKED_BYTES = 1024;
/** For more columns than this, splitting whole rows is faster. */
const MOST_SINGLE_COLUMNS = 4;

/** Undefined unless the input starts as the model does and has no totals. `readRows` gives the whole sample's cells. */
export async function findAlikeLayout(
  source: Source,
  sample: Buffer,
  { probe, model }: LayoutRequest,
  readRows: () => string[][],
): Promise<Omit<Layout, "textBytes"> | undefined> {
  const header = model?.headerBytes;
  if (!header || model.firstLine !== 2 || header.at(-1) !== LF || !source.isSeekable) return undefined;
  const { start, dialect } = model;
  const isPlainTable = dialect.syntax === "delimited" && dialect.fieldCount > 1 && dialect.comment === undefined;
  const top = start - header.length;
  const hasHeader = sample.indexOf(header) === top && (top === 0 || sample.toString("utf8", 0, top) === "\ufeff");
  if (!isPlainTable || !hasHeader || formatOfName(source.name) !== formatOfName(model.file)) return undefined;

  const checked = sample.subarray(0, start + Math.max(header.length * 2 * CHECKED_ROWS, LEAST_CHECKED_BYTES));
  const first = probe.split(checked, top, dialect, CHECKED_ROWS);
  if (first.length < 2) return undefined;
  const { fieldCount, trailingDelimiter } = measureRows(first, true);
  if (fieldCount !== dialect.fieldCount || trailingDelimiter !== dialect.trailingDelimiter) return undefined;
  if (await mayEndInTotals(source, sample, start, dialect)) return undefined;

  let rows: string[][] | undefined;
  const allRows = (): string[][] => (rows ??= readRows());
  let columnCount = 0;
  return {
    ...model,
    file: source.name,
    dialect: { ...dialect, latestMonth: latestMonthOf(source) },
    totals: undefined,
    rows: allRows,
    column: (field) =>
      rows || ++columnCount > MOST_SINGLE_COLUMNS
        ? allRows().map((row) => row[field] ?? "")
        : probe.column(sample, start, dialect, SAMPLE_ROWS, field),
  };
}
