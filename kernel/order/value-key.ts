import { ByteList } from "../memory/byte-list";
import { numeral } from "../number/numeral";
import { Parsed, readNumber } from "../number/parse";
import { cell } from "../records/cell";
import { readTime, time } from "../time/parse";
import { pushNumberKey, pushTextKey, pushTimeKey } from "./keys";

export enum ValueKind {
  Text,
  Number,
  Time,
}

/** Pushes the key of a field, if it is a value of that kind. Text must be UTF-8, and is read as `Cell.readKey` does. */
export function pushValueKey(out: ByteList, span: u64, kind: ValueKind, exact: bool): Parsed {
  if (kind === ValueKind.Text) {
    cell.readKey(span, exact);
    pushTextKey(out, cell.start, cell.length);
    return Parsed.Value;
  }
  const parsed = kind === ValueKind.Number ? readNumber(span) : readTime(span);
  if (parsed !== Parsed.Value) return parsed;
  if (kind === ValueKind.Number) pushNumberKey(out, numeral);
  else pushTimeKey(out, time.seconds, time.nanoseconds);
  return parsed;
}
