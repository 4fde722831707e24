// JSON whose numbers keep every digit. Nearly all rows take JSON.parse alone. In the rest, long numbers cross
// JSON.parse and JSON.stringify as strings behind a mark that no sender can know.
import { randomUUID } from "node:crypto";
import { MillraceError, messageOf } from "../common/errors.js";
import { RawRecord } from "./raw-record.js";
import type { SinkRow } from "./types.js";

export type JsonValue = null | boolean | number | string | ExactNumber | JsonValue[] | JsonObject;
export type JsonObject = { [field: string]: JsonValue };

const MARK = randomUUID();
const MARKED_NUMBER = new RegExp(`"${MARK}([^"]+)"`, "g");
/** A double holds any 15 digits, between the exponents that two digits can write. */
const LONG = String.raw`-?(?:[\d.]{16}|[\d.]{1,15}[eE][+-]?\d{3})`;
const MAY_HOLD_LONG_NUMBER = new RegExp(String.raw`[:,[]\s*${LONG}`);
const STRING_OR_LONG_NUMBER = new RegExp(String.raw`"[^"\\]*(?:\\.[^"\\]*)*"|${LONG}[\d.eE+-]*`, "g");

/** A number that a double might round. */
export class ExactNumber {
  constructor(readonly digits: string) {}

  toJSON(): string {
    return MARK + this.digits;
  }
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

export function jsonTextOf(row: SinkRow): string {
  if (row instanceof RawRecord) return row.text();
  return unmark(JSON.stringify(row, (_, value) => (typeof value === "bigint" ? MARK + value : value)));
}

export function stringifyExact(value: JsonValue): string {
  return unmark(JSON.stringify(value));
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new MillraceError("BAD_RECORD", `not JSON: ${messageOf(cause)}`, { cause });
  }
}

/** The fields of a row, which must be a JSON object. */
export function fieldsOf(row: SinkRow): JsonObject {
  const text = jsonTextOf(row);
  const fields = parseJson(text);
  if (!isJsonObject(fields)) throw new MillraceError("BAD_RECORD", "not a JSON object");
  if (!MAY_HOLD_LONG_NUMBER.test(text)) return fields;
  const marked = text.replace(STRING_OR_LONG_NUMBER, (token) => (token[0] === '"' ? token : `"${MARK}${token}"`));
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(MARK) ? new ExactNumber(value.slice(MARK.length)) : value,
  );
}

/** A value as a cell of text: a string as it is, anything else as JSON. */
export function plainText(value: JsonValue): string {
  if (value instanceof ExactNumber) return value.digits;
  return typeof value === "object" ? stringifyExact(value) : String(value);
}

/** The text of a top-level field that must be there. */
export function requiredField(row: SinkRow, name: string): string {
  const fields = fieldsOf(row);
  if (Object.hasOwn(fields, name) && fields[name] !== null) return plainText(fields[name]);
  throw new MillraceError("BAD_RECORD", `the field "${name}" is missing`);
}

function unmark(json: string): string {
  return json.replace(MARKED_NUMBER, "$1");
}
