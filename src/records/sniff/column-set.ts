import type { ColumnName } from "../columns.js";
import type { ValueKind } from "../kernel/exports.js";
import type { Layout } from "./layout.js";
import { type Located, locateColumn } from "./locate-column.js";
import { doubtTextOrder } from "./text-order.js";
import type { Profile } from "./value-style.js";

/** One use of a column. Its kind is given, or is chosen from what the first input's head holds there. */
export interface ColumnRequest {
  column: ColumnName;
  kind: ValueKind | ((profile: Profile) => ValueKind);
}

/** The columns that a job reads, each once however many uses it has. */
export interface ColumnSet {
  columns: { name: string; jsonPaths: string[][] }[];
  /** What to look for in an input, for each column. */
  sought: ColumnName[];
  /** For each request, its place among the columns and its kind. */
  uses: { column: number; kind: ValueKind }[];
}

/** A wide table must not bury its result in warnings. */
const MOST_DOUBTS = 5;

/** Stands in until an input shows its columns, which an empty one does not. */
export function unseenColumns(requests: ColumnRequest[]): ColumnSet {
  return {
    columns: requests.map(({ column }) => ({ name: column.text, jsonPaths: [] })),
    sought: requests.map(({ column }) => column),
    uses: requests.map(({ kind }, column) => ({ column, kind: typeof kind === "string" ? kind : "text" })),
  };
}

/** Finds the requested columns in the first input, and tells where they are in it. */
export async function chooseColumns(
  requests: ColumnRequest[],
  model: Layout,
  file: string,
  profileOf: (cells: string[]) => Profile,
): Promise<[ColumnSet, Located[]]> {
  const set: ColumnSet = { columns: [], sought: [], uses: [] };
  const located: Located[] = [];
  const places = new Map<string | number, number>();
  const profiles: Profile[] = [];
  let doubtCount = 0;
  for (const { column, kind } of requests) {
    const found = await locateColumn(column, model, file);
    const identity = model.json ? found.name : found.field;
    const place = places.get(identity) ?? places.size;
    if (place === places.size) {
      places.set(identity, place);
      located.push(found);
      set.columns.push({ name: found.name, jsonPaths: [] });
      // Later inputs are matched by name.
      set.sought.push(hasOwnName(found, model) ? { text: found.name, number: undefined } : column);
    }
    if (typeof kind !== "string") profiles[place] ??= profileOf(found.cells);
    const chosen = typeof kind === "string" ? kind : kind(profiles[place]);
    set.uses.push({ column: place, kind: chosen });
    const doubt =
      chosen === "text" && kind !== "text" && doubtTextOrder(file, found.name, found.cells, profiles[place]);
    if (doubt && ++doubtCount <= MOST_DOUBTS) model.onNotice?.(doubt);
  }
  return [set, located];
}

function hasOwnName({ field, name }: Located, { headerBytes, names = [] }: Layout): boolean {
  const isUnique = names.indexOf(name) === field && names.lastIndexOf(name) === field;
  return headerBytes !== undefined && field >= 0 && name !== "" && isUnique;
}

export async function locateColumns({ sought }: ColumnSet, layout: Layout, file: string): Promise<Located[]> {
  const located: Located[] = [];
  for (const column of sought) located.push(await locateColumn(column, layout, file));
  return located;
}

/** One name may be spelt as different keys in different inputs. */
export function addJsonPaths({ columns }: ColumnSet, located: Located[]): void {
  for (const [column, { jsonPaths }] of located.entries()) {
    const known = columns[column].jsonPaths;
    for (const path of jsonPaths) {
      if (!known.some((other) => JSON.stringify(other) === JSON.stringify(path))) known.push(path);
    }
  }
}

/** The head's cells in the columns that are read as this kind. */
export function cellsReadAs(wanted: ValueKind, { uses }: ColumnSet, located: Located[]): string[] {
  const columns = new Set(uses.filter(({ kind }) => kind === wanted).map(({ column }) => column));
  return [...columns].flatMap((column) => located[column]?.cells ?? []);
}
