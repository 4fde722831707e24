import { MillraceError } from "../../../common/errors.js";
import { WHOLE_LINE } from "../../../kernel/abi.js";
import { type ColumnName, columnError, matchName, unknownColumn } from "../../../query/column-names.js";
import type { Layout } from "./layout.js";

/** A column in one input. */
export interface Located {
  /** From 0, or WHOLE_LINE. */
  field: number;
  /** Its name in the header or its JSON path; else its number. */
  name: string;
}

export function fieldAt(field: number, { names }: Layout): Located {
  return { field, name: field === WHOLE_LINE ? "line" : (names?.[field] ?? String(field + 1)) };
}

/** Undefined if the sample does not show it. */
export function findColumn({ text, number }: ColumnName, layout: Layout): Located | undefined {
  const { file, names, dialect, json } = layout;
  if (json) {
    const matches = matchName(json.paths, text);
    return matches.length === 1 ? { field: 0, name: json.paths[matches[0]] } : undefined;
  }
  const isInRange = (place: number): boolean =>
    dialect.syntax === "lines" ? place < 2 ** 30 : place >= 1 && place <= dialect.fieldCount;
  if (number !== undefined && isInRange(number)) return fieldAt(number - 1, layout);
  const matches = names ? matchName(names, text) : [];
  if (matches.length === 0 && dialect.syntax === "lines" && text === "line") return fieldAt(WHOLE_LINE, layout);
  if (matches.length < 2) return matches.length === 1 ? fieldAt(matches[0], layout) : undefined;
  const numbers = matches.map((place) => place + 1).join(" or ");
  const message = `${file} has more than one column "${text}": give its number, ${numbers}`;
  throw new MillraceError("AMBIGUOUS_INPUT", message, { position: { file, column: text } });
}

/** A JSON path that the sample lacks may still turn up. */
export function requireColumn(name: ColumnName, layout: Layout): Located {
  const found = findColumn(name, layout) ?? (layout.json && { field: 0, name: name.text });
  if (found) return found;
  throw missingColumnError(name, layout);
}

export function missingColumnError({ text, number }: ColumnName, { file, names, dialect }: Layout): MillraceError {
  if (number !== undefined && number > 1 && dialect.fieldCount === 1) {
    const delimiter = JSON.stringify(dialect.delimiter);
    return columnError(file, text, `has no column ${number}: its first rows have no ${delimiter} between fields`);
  }
  if (number !== undefined)
    return columnError(file, text, `has no column ${number}: they run from 1 to ${dialect.fieldCount}`);
  if (!names) return columnError(file, text, `has no header, so "${text}" names no column: give its number`);
  return unknownColumn(text, names, file);
}

/** The lists of keys that may lead to a column of a JSON record. */
export function jsonPathsOf({ name }: Located, { json }: Layout): string[][] {
  return json ? [name.split("."), [name], ...(json.keysByName.get(name) ?? [])] : [];
}

export function sampledCells({ field, name }: Located, { json, column }: Layout): string[] {
  if (json) return json.rows.map((row) => row.get(name) ?? "");
  return column(field);
}
