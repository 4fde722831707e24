import { DAY_ORDER, type DayOrder, SYNTAX, type Syntax } from "./kernel/exports.js";
import type { Kernel } from "./kernel/kernel.js";

export const LF = 0x0a;
export const CR = 0x0d;

/** How one input is written; kernel/records/dialect.ts and kernel/time/parse.ts explain the fields. */
export interface Dialect {
  syntax: Syntax;
  delimiter: string;
  quoting: boolean;
  bareCrEndsLine: boolean;
  comment: string | undefined;
  fieldCount: number;
  trailingDelimiter: boolean;
  /** Undefined when nothing has settled it, and a point is assumed. */
  decimalMark: "." | "," | undefined;
  datePattern: string;
  dayOrder: DayOrder;
  latestMonth: number;
}

export const PLAIN_LINES: Dialect = {
  syntax: "lines",
  delimiter: "\n",
  quoting: false,
  bareCrEndsLine: true,
  comment: undefined,
  fieldCount: 1,
  trailingDelimiter: false,
  decimalMark: undefined,
  datePattern: "",
  dayOrder: "unknown",
  latestMonth: 0,
};

export function useDialect(kernel: Kernel, dialect: Dialect): void {
  kernel.call.setDialect(
    SYNTAX[dialect.syntax],
    dialect.delimiter.charCodeAt(0),
    dialect.quoting,
    dialect.bareCrEndsLine,
    dialect.comment?.charCodeAt(0) ?? -1,
    dialect.fieldCount,
    dialect.trailingDelimiter,
    (dialect.decimalMark ?? ".").charCodeAt(0),
    dialect.decimalMark !== undefined,
  );
  kernel.call.setTimeStyle(...kernel.put(dialect.datePattern), DAY_ORDER[dialect.dayOrder], dialect.latestMonth);
}
