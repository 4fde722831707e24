import { MillraceError } from "../../common/errors.js";
import { type ColumnName, columnError, matchName, unknownColumn } from "../columns.js";
import type { Layout } from "./layout.js";

/** A column in one input. */
export interface Located {
  /** From 0; -1 for a whole plain line. */
  field: number;
  /** The lists of keys that lead to it in a JSON record. */
  jsonPaths: string[][];
  /** Its name in the header or its JSON path; else its number. */
  name: string;
  /** Its cells in the head. */
  cells: string[];
}

export async function locateColumn(column: ColumnName, layout: Layout, file: string): Promise<Located> {
  const { text, number } = column;
  const { names, dialect, json, rows } = layout;
  if (json) {
    const paths = [...json.keysByName.keys()];
    const matches = matchName(paths, text);
    // A path that the head lacks may still turn up.
    const name = matches.length === 1 ? paths[matches[0]] : text;
    const jsonPaths = [name.split("."), [name], ...(json.keysByName.get(name) ?? [])];
    return { field: 0, jsonPaths, name, cells: json.rows.map((row) => row.get(name) ?? "") };
  }
  const isLines = dialect.syntax === "lines";
  const at = (field: number): Located => ({
    field,
    jsonPaths: [],
    name: field < 0 ? "line" : (names?.[field] ?? String(field + 1)),
    cells: rows.map((row) => (field < 0 || field < row.length - Number(isLines) ? row.at(field) : "") ?? ""),
  });
  if (number !== undefined && (isLines ? number < 2 ** 30 : number >= 1 && number <= dialect.fieldCount))
    return at(number - 1);

  const matches = matchName(names ?? [], text);
  if (matches.length === 1) return at(matches[0]);
  if (matches.length > 1) {
    const numbers = matches.map((place) => place + 1).join(" or ");
    const message = `${file} has more than one column "${text}": give its number, ${numbers}`;
    throw new MillraceError("AMBIGUOUS_INPUT", message, { position: { file, column: text } });
  }
  if (number !== undefined && number > 1 && dialect.fieldCount === 1)
    throw columnError(
      file,
      text,
      `has no column ${number}: its first rows have no ${JSON.stringify(dialect.delimiter)} between fields`,
    );
  if (number !== undefined)
    throw columnError(file, text, `has no column ${number}: they run from 1 to ${dialect.fieldCount}`);
  if (!names) throw columnError(file, text, `has no header, so "${text}" names no column: give its number`);
  throw await unknownColumn(text, names, file, column.advice);
}

/** Every column that the head shows; of plain lines, the whole line. */
export function columnsOf({ json, dialect }: Layout): ColumnName[] {
  if (json) return json.names.map((text) => ({ text, number: undefined }));
  const numbers =
    dialect.syntax === "lines" ? [0] : Array.from({ length: dialect.fieldCount }, (_, field) => field + 1);
  return numbers.map((number) => ({ text: String(number), number }));
}
