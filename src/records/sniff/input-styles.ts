// Settles each input's decimal mark and order of day and month.
import { invalidOption, MillraceError } from "../../common/errors.js";
import type { Dialect } from "../dialect.js";
import type { Probe } from "./probe.js";
import { findDayOrder, weighDecimalMarks } from "./value-style.js";

/** Cells of one input's head: those that the job reads as numbers and as times, and every row. */
export interface StyleSample {
  numbers: string[];
  times: string[];
  rows: string[][];
}

/** Fills in the dialects that it is given: from each input's own head, and then from the other inputs. */
export class InputStyles {
  readonly #probe: Probe;
  readonly #dateFormat: string | undefined;
  readonly #inputs: { file: string; dialect: Dialect; doubtful: string | undefined }[] = [];

  constructor(probe: Probe, dateFormat: string | undefined) {
    this.#probe = probe;
    this.#dateFormat = dateFormat;
  }

  add(file: string, dialect: Dialect, sample: StyleSample): void {
    if (this.#dateFormat === "dmy") dialect.dayOrder = "dayFirst";
    else if (this.#dateFormat === "mdy") dialect.dayOrder = "monthFirst";
    else dialect.dayOrder = findDayOrder(this.#probe, sample.times);
    if (dialect.syntax === "jsonl" && dialect.decimalMark === ",") {
      throw invalidOption(`--decimal , does not apply to ${file}: JSON numbers have a decimal point`);
    }
    const doubtful = dialect.decimalMark ? undefined : this.#findDecimalMark(dialect, sample);
    this.#inputs.push({ file, dialect, doubtful });
  }

  /** What one input's head leaves open, the others settle if they agree. A doubt that remains is an error. */
  settle(): void {
    const dayOrders = new Set<Dialect["dayOrder"]>();
    const marksByDelimiter = new Map<string, Set<Dialect["decimalMark"]>>();
    for (const { dialect } of this.#inputs) {
      const { dayOrder, delimiter, decimalMark } = dialect;
      if (dayOrder !== "unknown") dayOrders.add(dayOrder);
      if (!marksByDelimiter.has(delimiter)) marksByDelimiter.set(delimiter, new Set());
      if (decimalMark) marksByDelimiter.get(delimiter)?.add(decimalMark);
    }
    for (const { file, dialect, doubtful } of this.#inputs) {
      const marks = marksByDelimiter.get(dialect.delimiter);
      if (dialect.dayOrder === "unknown" && dayOrders.size === 1) [dialect.dayOrder] = dayOrders;
      if (!dialect.decimalMark && marks?.size === 1) [dialect.decimalMark] = marks;
      // With a decimal comma, the JSON number 1.234 would be read as thousands.
      if (dialect.syntax === "jsonl" && dialect.decimalMark === ",") dialect.decimalMark = undefined;
      if (dialect.decimalMark || doubtful === undefined) continue;
      const message = `${file}: "${doubtful}" may have a decimal or a thousands mark: give --decimal . or --decimal ,`;
      throw new MillraceError("AMBIGUOUS_INPUT", message, { position: { file } });
    }
  }

  /** Returns a number that cannot be read until the mark is settled. The kernel itself refuses `1,234`. */
  #findDecimalMark(dialect: Dialect, { numbers, rows }: StyleSample): string | undefined {
    const { mark, doubtful } = weighDecimalMarks(this.#probe, numbers);
    dialect.decimalMark = mark;
    // Semicolons are the delimiter where a point marks thousands, so there `1.234` is as unclear as `1,234`.
    const hasSemicolons = dialect.delimiter === ";";
    if (mark || numbers.length === 0 || (doubtful === undefined && !hasSemicolons)) return undefined;
    const others = weighDecimalMarks(this.#probe, rows.flat());
    // Elsewhere, `1,2` in another column may be a list, and is too little to make thousands of `1.234`.
    const isContested = !hasSemicolons && others.mark === "," && doubtful?.includes(".");
    if (others.isUnanimous && !isContested) dialect.decimalMark = others.mark;
    return hasSemicolons || isContested ? doubtful : undefined;
  }
}
