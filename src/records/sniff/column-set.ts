import type { ColumnName } from "../columns.js";
import type { ValueKind } from "../kernel/exports.js";
import type { ReadSettings } from "../options.js";
import type { Layout } from "./layout.js";
import { type Located, locateColumn } from "./locate-column.js";
import { doubtTextOrder } from "./text-order.js";
import type { Profile } from "./value-style.js";

/** One use of a column. Its kind is given, or is chosen from the first values that the inputs' heads hold there. */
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
  /** By the place of a use, how to choose its kind, until its column has shown a value. */
  undecided: Map<number, (profile: Profile) => ValueKind>;
}

/** A wide table must not bury its result in warnings. */
const MOST_DOUBTS = 5;

/** Stands in until an input shows its columns, which an empty one does not. */
export function unseenColumns(requests: ColumnRequest[]): ColumnSet {
  return {
    columns: requests.map(({ column }) => ({ name: column.text, jsonPaths: [] })),
    sought: requests.map(({ column }) => column),
    uses: requests.map(({ kind }, column) => ({ column, kind: typeof kind === "string" ? kind : "text" })),
    undecided: new Map(),
  };
}

/** Finds the requested columns in the first input, and tells where they are in it. */
export async function chooseColumns(
  requests: ColumnRequest[],
  model: Layout,
  file: string,
): Promise<[ColumnSet, Located[]]> {
  const set: ColumnSet = { columns: [], sought: [], uses: [], undecided: new Map() };
  const located: Located[] = [];
  const places = new Map<string | number, number>();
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
    if (typeof kind !== "string") set.undecided.set(set.uses.length, kind);
    set.uses.push({ column: place, kind: typeof kind === "string" ? kind : "text" });
  }
  return [set, located];
}

/** Chooses the kinds that are still open from one input's cells. */
export function decideKinds(
  { uses, undecided }: ColumnSet,
  located: Located[],
  file: string,
  profileOf: (cells: string[]) => Profile,
  onNotice: ReadSettings["onNotice"],
): void {
  const profiles: Profile[] = [];
  let doubtCount = 0;
  for (const [place, choose] of undecided) {
    const use = uses[place];
    const { name, cells } = located[use.column];
    profiles[use.column] ??= profileOf(cells);
    const profile = profiles[use.column];
    use.kind = choose(profile);
    if (profile.presentCount > 0) undecided.delete(place);
    const doubt = use.kind === "text" && doubtTextOrder(file, name, cells, profile);
    if (doubt && ++doubtCount <= MOST_DOUBTS) onNotice?.(doubt);
  }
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
