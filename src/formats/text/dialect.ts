import { DayOrder, TwelveDigits } from "../../kernel/abi.js";

/** How one input is written; kernel/vector/dialect.ts and kernel/time/parse.ts explain the fields. */
export interface Dialect {
  syntax: "delimited" | "jsonl" | "lines";
  delimiter: string;
  quoting: boolean;
  bareCrEndsLine: boolean;
  comment: string | undefined;
  fieldCount: number;
  trailingDelimiter: boolean;
  datePattern: string;
  dayOrder: DayOrder;
  twelveDigits: TwelveDigits;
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
  datePattern: "",
  dayOrder: DayOrder.Unknown,
  twelveDigits: TwelveDigits.Unknown,
  latestMonth: 0,
};

/** What `--date-format` says of the order of day and month. */
export const DAY_ORDERS: Record<string, DayOrder | undefined> = { dmy: DayOrder.DayFirst, mdy: DayOrder.MonthFirst };
