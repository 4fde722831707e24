// Rows as COPY's text format: a line each, tabs between cells, \N for null, and backslash escapes.
import { MillraceError } from "../../common/errors.js";
import { ExactNumber, type JsonObject, type JsonValue, plainText, stringifyExact } from "../exact-json.js";
import type { Column, Table } from "./table.js";

/** Consecutive rows that fill the same columns. */
export interface Run {
  readonly columns: readonly Column[];
  text: string;
}

const NEEDS_CARE = /[\\\n\r\t\0\ud800-\udfff]/;
const UNSTORABLE = /[\0\p{Surrogate}]/u;
const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const UNESCAPES = Object.fromEntries(Object.entries(ESCAPES).map(([char, escaped]) => [escaped, char]));

/** Encodes one batch. A column with a default is left out of the rows that lack its field. */
export class CopyEncoder {
  readonly runs: Run[] = [];
  sawUnknownField = false;
  readonly #table: Table;
  readonly #ignoreUnknown: boolean;
  readonly #indexByName: Map<string, number>;
  readonly #keyIndexes: number[];
  readonly #values: (JsonValue | undefined)[];
  /** The indexes of the columns that the last run leaves out. */
  #leftOut: string | undefined;

  constructor(table: Table, ignoreUnknown: boolean) {
    this.#table = table;
    this.#ignoreUnknown = ignoreUnknown;
    this.#indexByName = new Map(table.columns.map((column, index) => [column.name, index]));
    this.#keyIndexes = table.key.map((column) => table.columns.indexOf(column));
    this.#values = table.columns.map(() => undefined);
  }

  /** Throws, and keeps nothing of the row, if it cannot be stored. */
  add(fields: JsonObject): void {
    const { columns } = this.#table;
    const values = this.#arrange(fields);
    let line = "";
    let separator = "";
    let leftOut = "";
    for (let index = 0; index < columns.length; index++) {
      const value = values[index];
      if (value === undefined && columns[index].hasDefault) {
        leftOut += `${index},`;
        continue;
      }
      line += separator + (value === undefined || value === null ? "\\N" : cell(value, columns[index]));
      separator = "\t";
    }
    if (leftOut !== this.#leftOut) {
      const filled = columns.filter((column, index) => values[index] !== undefined || !column.hasDefault);
      this.runs.push({ columns: filled, text: "" });
      this.#leftOut = leftOut;
    }
    this.runs[this.runs.length - 1].text += `${line}\n`;
  }

  /** Puts the row's values in the order of the columns. */
  #arrange(fields: JsonObject): (JsonValue | undefined)[] {
    const { columns, sql } = this.#table;
    const values = this.#values;
    for (let index = 0; index < values.length; index++) values[index] = undefined;
    let matched = 0;
    for (const name in fields) {
      const index = this.#indexByName.get(name);
      if (index !== undefined) {
        values[index] = fields[name];
        matched++;
        continue;
      }
      this.sawUnknownField = true;
      if (!this.#ignoreUnknown) throw badRow(`${sql} has no writable column for the field "${name}"`);
    }
    if (matched === 0) throw badRow(`no field matches a column of ${sql}`);
    for (const index of this.#keyIndexes) {
      // Nulls never conflict, so such a row would be stored again on each delivery.
      if ((values[index] ?? null) === null) throw badRow(`the key field "${columns[index].name}" is missing`);
    }
    return values;
  }
}

/** The values of each row of a run. */
export function* cellsOf({ text }: Run): Generator<(string | null)[]> {
  const decode = (cell: string) => (cell === "\\N" ? null : cell.replace(/\\./g, (escaped) => UNESCAPES[escaped]));
  for (const line of text.slice(0, -1).split("\n")) yield line.split("\t").map(decode);
}

function cell(value: JsonValue, column: Column): string {
  if (typeof value === "number" && column.kind !== "json") return `${value}`;
  let text: string;
  if (column.isArray) text = Array.isArray(value) ? arrayLiteral(value, column) : plainText(value);
  else text = scalarText(value, column);
  if (!NEEDS_CARE.test(text)) return text;
  if (UNSTORABLE.test(text)) throw badRow(`"${column.name}" holds a NUL or half a surrogate pair`);
  return text.replace(/[\\\n\r\t]/g, (char) => ESCAPES[char]);
}

function scalarText(value: JsonValue, { kind, name }: Column): string {
  if (kind === "json") return stringifyExact(value);
  if (typeof value === "string") return value;
  // An integer column refuses "1.0" and "1e3".
  if (value instanceof ExactNumber && kind !== "verbatim")
    return `${value.double ?? value.digits.replace(/\.0+$/, "")}`;
  if (!(value instanceof Uint8Array)) return plainText(value);
  if (kind === "bytes") return `\\x${Buffer.from(value).toString("hex")}`;
  throw badRow(`"${name}" holds bytes, and its column is not a bytea`);
}

function arrayLiteral(values: JsonValue[], column: Column): string {
  const elements = values.map((value) => {
    if (value === null) return "NULL";
    if (Array.isArray(value) && column.kind !== "json") return arrayLiteral(value, column);
    return `"${scalarText(value, column).replace(/["\\]/g, "\\$&")}"`;
  });
  return `{${elements.join(",")}}`;
}

function badRow(reason: string): MillraceError {
  return new MillraceError("BAD_RECORD", reason);
}
