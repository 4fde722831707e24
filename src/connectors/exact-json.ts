// JSON whose numbers keep every digit. Most rows take JSON.parse alone. In the rest, the values that it would change
// cross JSON.parse and JSON.stringify as strings behind a mark that no sender can know.
import { randomUUID } from "node:crypto";
import { MillraceError, messageOf } from "../common/errors.js";
import { RawRecord } from "./raw-record.js";
import type { SinkRow } from "./types.js";

/** Bytes, and numbers that are not finite, come only from a plain object. */
export type JsonValue = null | boolean | number | string | ExactNumber | Uint8Array | JsonValue[] | JsonObject;
export type JsonObject = { [field: string]: JsonValue };

const MARK = randomUUID();
const KEPT_MARK = randomUUID();
const MARKED_NUMBER = new RegExp(`"${MARK}([^"]+)"`, "g");
/** A double holds any 15 digits, between the exponents that two digits can write. */
const LONG = String.raw`-?(?:[\d.]{16}|[\d.]{1,15}[eE][+-]?\d{3})`;
/** Also what JavaScript writes in another way: 1.50, 1e3, 0.0000001 and -0. */
const LONG_OR_RESPELLED = String.raw`${LONG}|-?\d+(?:\.\d*0(?!\d)|(?:\.\d+)?[eE]|\.0{6})|-0(?![\d.])`;
const IS_LONG = new RegExp(`^${LONG}`);
const LONG_NUMBERS = numbersLike(LONG);
const LONG_OR_RESPELLED_NUMBERS = numbersLike(LONG_OR_RESPELLED);

function numbersLike(start: string) {
  return {
    mayOccur: new RegExp(String.raw`[:,[]\s*(?:${start})`),
    // Matching strings too keeps the search out of them.
    stringOrNumber: new RegExp(String.raw`"[^"\\]*(?:\\.[^"\\]*)*"|(?<![\d.eE+-])(?:${start})[\d.eE+-]*`, "g"),
  };
}

/** A number that a double might round, or write in another way. */
export class ExactNumber {
  constructor(readonly digits: string) {}

  /** Its value, if a double is sure to hold it. */
  get double(): number | undefined {
    return IS_LONG.test(this.digits) ? undefined : Number(this.digits);
  }

  toJSON(): string {
    return MARK + this.digits;
  }
}

export function isJsonObject(value: unknown): value is JsonObject {
  if (typeof value !== "object" || value === null) return false;
  return !(Array.isArray(value) || value instanceof ExactNumber || value instanceof Uint8Array);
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
  return parseFields(jsonTextOf(row), LONG_NUMBERS);
}

/** Like `fieldsOf`, but a number keeps its spelling, and a plain object keeps the values that JSON lacks. */
export function fieldsAsGiven(row: SinkRow): JsonObject {
  if (row instanceof RawRecord) return parseFields(row.text(), LONG_OR_RESPELLED_NUMBERS);
  const kept: JsonValue[] = [];
  const keep = (value: JsonValue): string => KEPT_MARK + (kept.push(value) - 1);
  const text = JSON.stringify(row, function (this: Record<string, unknown>, name, value) {
    if (typeof value === "bigint") return keep(new ExactNumber(`${value}`));
    if (typeof value === "number") return Number.isFinite(value) ? value : keep(value);
    // By now a Buffer has been through its toJSON.
    const given = typeof value === "object" && this[name];
    if (given instanceof ArrayBuffer) return keep(new Uint8Array(given));
    if (given instanceof DataView) return keep(new Uint8Array(given.buffer, given.byteOffset, given.byteLength));
    return given instanceof Uint8Array ? keep(given) : value;
  });
  const fields = parseFields(text, LONG_NUMBERS);
  if (kept.length > 0) replaceMarked(fields, KEPT_MARK, (index) => kept[Number(index)]);
  return fields;
}

function parseFields(text: string, { mayOccur, stringOrNumber }: typeof LONG_NUMBERS): JsonObject {
  const fields = parseJson(text);
  if (!isJsonObject(fields)) throw new MillraceError("BAD_RECORD", "not a JSON object");
  if (!mayOccur.test(text)) return fields;
  const marked = JSON.parse(text.replace(stringOrNumber, (token) => (token[0] === '"' ? token : `"${MARK}${token}"`)));
  replaceMarked(marked, MARK, (digits) => new ExactNumber(digits));
  return marked;
}

function replaceMarked(parent: JsonObject | JsonValue[], mark: string, replacement: (rest: string) => JsonValue): void {
  const members = parent as JsonObject;
  for (const name of Object.keys(members)) {
    const value = members[name];
    if (typeof value === "string" && value.startsWith(mark)) members[name] = replacement(value.slice(mark.length));
    else if (Array.isArray(value) || isJsonObject(value)) replaceMarked(value, mark, replacement);
  }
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
