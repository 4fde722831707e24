// Rows as COPY's text format: a line each, tabs between cells, \N for null, and backslash escapes.
import { MillraceError } from "../../common/errors.js";
import { type JsonObject, type JsonValue, plainText, stringifyExact } from "../exact-json.js";
import type { Column, Table } from "./table.js";

/** Rows that fill the same columns, and so share one COPY. */
export interface Copy {
  readonly columns: readonly Column[];
  text: string;
}

const NEEDS_CARE = /[\\\n\r\t\0\ud800-\udfff]/;
const UNSTORABLE = /[\0\p{Surrogate}]/u;
const ESCAPES: Record<string, string> = { "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Encodes one batch. A column with a default is left out of the COPY of rows that lack its field. */
export class CopyEncoder {
  /** By the indexes of the columns left out. */
  readonly copies = new Map<string, Copy>();
  sawUnknownField = false;
  readonly #table: Table;
  readonly #ignoreUnknown: boolean;
  readonly #indexByName: Map<string, number>;
  readonly #keyIndexes: number[];
  readonly #values: (JsonValue | undefined)[];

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
    let copy = this.copies.get(leftOut);
    if (!copy) {
      copy = {
        columns: columns.filter((column, index) => values[index] !== undefined || !column.hasDefault),
        text: "",
      };
      this.copies.set(leftOut, copy);
    }
    copy.text += `${line}\n`;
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

function cell(value: JsonValue, column: Column): string {
  if (typeof value === "number") return `${value}`;
  let text: string;
  if (column.isArray) text = Array.isArray(value) ? arrayLiteral(value, column.isJson) : plainText(value);
  else if (column.isJson) text = stringifyExact(value);
  else text = typeof value === "string" ? value : plainText(value);
  if (!NEEDS_CARE.test(text)) return text;
  if (UNSTORABLE.test(text)) throw badRow(`"${column.name}" holds a NUL or half a surrogate pair`);
  return text.replace(/[\\\n\r\t]/g, (char) => ESCAPES[char]);
}

function arrayLiteral(values: JsonValue[], isJson: boolean): string {
  const elements = values.map((value) => {
    if (value === null) return "NULL";
    if (Array.isArray(value) && !isJson) return arrayLiteral(value, isJson);
    return `"${(isJson ? stringifyExact(value) : plainText(value)).replace(/["\\]/g, "\\$&")}"`;
  });
  return `{${elements.join(",")}}`;
}

function badRow(reason: string): MillraceError {
  return new MillraceError("BAD_RECORD", reason);
}
