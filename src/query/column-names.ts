import { distance } from "fastest-levenshtein";
import { MillraceError } from "../common/errors.js";
import { unquote } from "./lexer.js";

/** A column as the user named it. */
export interface ColumnName {
  /** Without any quotes around it. */
  text: string;
  /** From 1, when the text is a bare number; 0 is the whole of a plain line. */
  number?: number;
}

const NEAREST_NAMES = 5;

/** Reads `region`, `"a, b"`, `2` or `$2`. */
export function parseColumnName(typed: string): ColumnName {
  const text = typed.trim();
  if (/^"[^"]*(?:""[^"]*)*"$/.test(text)) return { text: unquote(text) };
  return { text, number: /^\$?\d+$/.test(text) ? Number(text.replace("$", "")) : undefined };
}

const indexes = new WeakMap<readonly string[], Map<string, number[]>>();

/** The places of the names that match best: exactly, or else but for case, outer spaces and Unicode composition. */
export function matchName(names: readonly string[], wanted: string): number[] {
  // A wide table is asked for each of its names.
  const index = indexes.get(names) ?? indexNames(names);
  const alike = index.get(loosen(wanted)) ?? [];
  const exact = alike.length > 1 ? alike.filter((place) => names[place] === wanted) : alike;
  return exact.length > 0 ? exact : alike;
}

function indexNames(names: readonly string[]): Map<string, number[]> {
  const index = new Map<string, number[]>();
  for (const [place, name] of names.entries()) {
    const key = loosen(name);
    if (!index.get(key)?.push(place)) index.set(key, [place]);
  }
  indexes.set(names, index);
  return index;
}

/** A repeated name gets its column's number, so that no field is lost. */
export function distinctNames(names: string[]): string[] {
  const taken = new Set<string>();
  return names.map((name, place) => {
    while (taken.has(name)) name += `_${place + 1}`;
    taken.add(name);
    return name;
  });
}

function loosen(name: string): string {
  return name.trim().normalize().toLowerCase();
}

/** The nearest first, each in double quotes. */
export function nearestNames(wanted: string, names: readonly string[], count = NEAREST_NAMES): string {
  return names
    .map((name) => ({ name, distance: distance(loosen(name).slice(0, 200), loosen(wanted).slice(0, 200)) }))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, count)
    .map(({ name }) => `"${name.slice(0, 80)}"`)
    .join(", ");
}

export function unknownColumn(wanted: string, names: readonly string[], file: string): MillraceError {
  const lead = names.length > NEAREST_NAMES ? "the nearest names are" : "its columns are";
  const nearest = names.length > 0 ? `; ${lead} ${nearestNames(wanted, names)}` : "";
  const hint = names.some((name) => name.includes("\ufffd")) ? "; its header is not UTF-8, so give --encoding" : "";
  return columnError(file, wanted, `has no column "${wanted}"${nearest}${hint}`);
}

export function columnError(file: string, column: string, text: string): MillraceError {
  return new MillraceError("UNKNOWN_COLUMN", `${file} ${text}`, { position: { file, column } });
}

/** A name for the labels of records' files, which no column has. */
export function labelNameBeside(names: string[] = []): string {
  let name = "file";
  while (names.includes(name)) name = `_${name}`;
  return name;
}
