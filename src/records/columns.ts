import { MillraceError } from "../common/errors.js";

/** A column as the user named it. */
export interface ColumnName {
  /** Without any quotes around it. */
  text: string;
  /** From 1, when the text is a bare number; 0 is the whole of a plain line. */
  number: number | undefined;
  /** What else the user may have meant, should there be no such column. */
  advice?: string;
}

const NEAREST_NAMES = 5;

/** Reads `region`, `"a, b"`, `2` or `$2`. */
export function parseColumnName(typed: string): ColumnName {
  const text = typed.trim();
  const quoted = /^"((?:[^"]|"")*)"$/.exec(text);
  if (quoted) return { text: quoted[1].replaceAll('""', '"'), number: undefined };
  return { text, number: /^\$?\d+$/.test(text) ? Number(text.replace("$", "")) : undefined };
}

/** The places of the names that match best: exactly, or else but for case, outer spaces and Unicode composition. */
export function matchName(names: readonly string[], wanted: string): number[] {
  const placesWhere = (test: (name: string) => boolean): number[] =>
    names.flatMap((name, place) => (test(name) ? [place] : []));
  const exact = placesWhere((name) => name === wanted);
  const loosened = loosen(wanted);
  return exact.length > 0 ? exact : placesWhere((name) => loosen(name) === loosened);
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

export async function unknownColumn(
  wanted: string,
  names: readonly string[],
  file: string,
  advice = adviceFor(wanted),
): Promise<MillraceError> {
  const { distance } = await import("fastest-levenshtein");
  const nearest = names
    .map((name) => ({ name: name.slice(0, 80), distance: distance(loosen(name).slice(0, 200), loosen(wanted)) }))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, NEAREST_NAMES)
    .map(({ name }) => `"${name}"`);
  const lead = names.length > NEAREST_NAMES ? "the nearest names are" : "its columns are";
  const hint = names.some((name) => name.includes("\ufffd")) ? "; its header is not UTF-8, so give --encoding" : "";
  return columnError(
    file,
    wanted,
    `has no column "${wanted}"${nearest.length ? `; ${lead} ${nearest.join(", ")}` : ""}${hint}${advice ? `; ${advice}` : ""}`,
  );
}

/** What a name that no column has was probably meant to do. */
function adviceFor(wanted: string): string | undefined {
  if (/^(['`]).*\1$/.test(wanted)) return "a name goes in double quotes, or in none";
  if (/^(date_trunc|time_bucket|strftime|date|minute|hour|day|week|month|year)\s*\(/i.test(wanted))
    return "agg groups times with bucket(COLUMN, 1h), or 1d, 1mo and so on";
  if (/\s(asc|desc)$|^-|:\w+$/i.test(wanted)) return "a sort key may end in :num, :text or :time, and :desc";
  return /[(*/+]/.test(wanted) ? "there are no computed columns" : undefined;
}

export function columnError(file: string, column: string, complaint: string): MillraceError {
  return new MillraceError("UNKNOWN_COLUMN", `${file} ${complaint}`, { position: { file, column } });
}
