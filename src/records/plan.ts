import { MillraceError, throwIfAborted } from "../common/errors.js";
import type { ColumnName } from "./columns.js";
import type { Dialect } from "./dialect.js";
import type { Source } from "./input/source.js";
import type { ValueKind } from "./kernel/exports.js";
import { Kernel } from "./kernel/kernel.js";
import type { ReadSettings } from "./options.js";
import { findLayout, type Layout } from "./sniff/layout.js";
import { type Located, locateColumn } from "./sniff/locate-column.js";
import { Probe } from "./sniff/probe.js";
import { findDayOrder, type Profile, profileOf, weighDecimalMarks } from "./sniff/value-style.js";

/** One use of a column. Its kind is given, or is chosen from what the first input's head holds there. */
export interface ColumnRequest {
  column: ColumnName;
  kind: ValueKind | ((profile: Profile) => ValueKind);
}

export interface PlannedInput {
  name: string;
  /** Set when any thread can read any part of it; otherwise it is a stream. */
  path: string | undefined;
  /** The offsets of its records in its text. The end of a stream is not known. */
  start: number;
  end: number;
  firstLine: number;
  dialect: Dialect;
  /** The field of each of the plan's columns. */
  fields: number[];
  headerBytes: Uint8Array | undefined;
}

/** All that a thread needs in order to read a job's inputs; it can be cloned. */
export interface ReadPlan {
  columns: { name: string; jsonPaths: string[][] }[];
  inputs: PlannedInput[];
  timezone: string;
  chunkBytes: number;
  skipsBadRecords: boolean;
}

export interface Planned {
  plan: ReadPlan;
  /** For each request, its place among the plan's columns and its kind. */
  uses: { column: number; kind: ValueKind }[];
  /** The first input that is not empty, or else the first. */
  model: Layout;
  /** About how much text there is; infinite when a stream has not shown its end. */
  textBytes: number;
}

// Only for choosing how many threads to start.
const USUAL_COMPRESSION = 5;

/** Reads each input's head. `requests` may be a function, for a job that wants whatever columns there are. */
export async function planReading(
  sources: Source[],
  requests: ColumnRequest[] | ((model: Layout) => ColumnRequest[]),
  settings: ReadSettings,
  signal: AbortSignal | undefined,
): Promise<Planned> {
  const kernel = new Kernel();
  const probe = new Probe(kernel);
  const { timezone, chunkBytes, skipsBadRecords } = settings;
  const plan: ReadPlan = { columns: [], inputs: [], timezone, chunkBytes, skipsBadRecords };
  const doubts = new Map<PlannedInput, string>();
  let wanted = Array.isArray(requests) ? requests : [];
  let uses = wanted.map(({ kind }, column) => ({
    column,
    kind: typeof kind === "string" ? kind : ("text" as ValueKind),
  }));
  /** What to look for in each input, for each of the plan's columns. */
  let sought = wanted.map(({ column }) => column);
  let model: Layout | undefined;
  let firstLayout: Layout | undefined;
  let textBytes = 0;

  for (const source of sources) {
    throwIfAborted(signal);
    const layout = await findLayout(source, { probe, settings, columns: sought, model });
    firstLayout ??= layout;
    if (!layout.isEmpty && !model) await adoptModel(layout, source.name);
    const located = layout.isEmpty ? [] : await locateAll(sought, layout, source.name);
    const input: PlannedInput = {
      name: source.name,
      path: source.isSeekable ? source.path : undefined,
      start: layout.start,
      end: source.isSeekable ? (source.stats?.size as number) : Infinity,
      firstLine: layout.firstLine,
      dialect: layout.dialect,
      fields: located.map(({ field }) => field),
      headerBytes: layout.headerBytes,
    };
    for (const [column, { jsonPaths }] of located.entries()) addPaths(plan.columns[column].jsonPaths, jsonPaths);
    if (!layout.isEmpty) findValueStyles(input, layout, located);
    plan.inputs.push(input);
    textBytes += layout.textBytes ?? (source.stats?.size ?? Infinity) * (source.isSeekable ? 1 : USUAL_COMPRESSION);
  }
  kernel.release();
  if (!model) plan.columns = sought.map(({ text }) => ({ name: text, jsonPaths: [] }));
  shareValueStyles(plan.inputs, doubts);
  return { plan, uses, model: model ?? (firstLayout as Layout), textBytes };

  async function adoptModel(layout: Layout, file: string): Promise<void> {
    model = layout;
    if (!Array.isArray(requests)) wanted = requests(layout);
    const located = await locateAll(
      wanted.map(({ column }) => column),
      layout,
      file,
    );
    const places = new Map<string | number, number>();
    sought = [];
    uses = located.map(({ field, name, cells }, request) => {
      const { column, kind } = wanted[request];
      const identity = layout.json ? name : field;
      if (!places.has(identity)) {
        places.set(identity, plan.columns.push({ name, jsonPaths: [] }) - 1);
        // Later inputs are matched by name, where the first has one that is its own.
        const isNamed =
          layout.headerBytes !== undefined &&
          field >= 0 &&
          layout.names?.indexOf(name) === layout.names?.lastIndexOf(name);
        sought.push(isNamed && name !== "" ? { text: name, number: undefined } : column);
      }
      const chosen = typeof kind === "string" ? kind : kind(profileOf(probe, cells, settings.datePattern));
      return { column: places.get(identity) as number, kind: chosen };
    });
  }

  function findValueStyles(input: PlannedInput, layout: Layout, located: Located[]): void {
    const { dialect } = input;
    const cellsOf = (wantedKind: ValueKind): string[] =>
      [...new Set(uses.filter(({ kind }) => kind === wantedKind).map(({ column }) => column))].flatMap(
        (column) => located[column].cells,
      );
    const { dateFormat } = settings;
    dialect.dayOrder =
      dateFormat === "dmy" ? "dayFirst" : dateFormat === "mdy" ? "monthFirst" : findDayOrder(probe, cellsOf("time"));
    if (dialect.decimalMark) return;
    const own = weighDecimalMarks(probe, cellsOf("number"));
    dialect.decimalMark = own.mark;
    if (own.mark || own.doubtful === undefined) return;
    const others = weighDecimalMarks(probe, layout.rows.flat());
    if (others.isUnanimous) dialect.decimalMark = others.mark;
    // Semicolons are the delimiter where a point marks thousands, so there `1.234` is as unclear as `1,234`.
    if (dialect.delimiter === ";") doubts.set(input, own.doubtful);
  }
}

async function locateAll(columns: ColumnName[], layout: Layout, file: string): Promise<Located[]> {
  const located: Located[] = [];
  for (const column of columns) located.push(await locateColumn(column, layout, file));
  return located;
}

function addPaths(known: string[][], paths: string[][]): void {
  for (const path of paths)
    if (!known.some((other) => JSON.stringify(other) === JSON.stringify(path))) known.push(path);
}

/** What one input's head leaves open, the others settle if they agree. */
function shareValueStyles(inputs: PlannedInput[], doubts: Map<PlannedInput, string>): void {
  const dialects = inputs.map(({ dialect }) => dialect);
  const dayOrders = new Set(dialects.map(({ dayOrder }) => dayOrder).filter((order) => order !== "unknown"));
  const marksByDelimiter = new Map<string, Set<Dialect["decimalMark"]>>();
  for (const { delimiter, decimalMark } of dialects) {
    if (decimalMark)
      marksByDelimiter.set(
        delimiter,
        (marksByDelimiter.get(delimiter) ?? new Set<Dialect["decimalMark"]>()).add(decimalMark),
      );
  }
  for (const input of inputs) {
    const { dialect, name } = input;
    const marks = marksByDelimiter.get(dialect.delimiter);
    if (dialect.dayOrder === "unknown" && dayOrders.size === 1) [dialect.dayOrder] = dayOrders;
    if (!dialect.decimalMark && marks?.size === 1) [dialect.decimalMark] = marks;
    if (dialect.decimalMark || !doubts.has(input)) continue;
    const message = `${name}: "${doubts.get(input)}" may have a decimal or a thousands mark: give --decimal . or --decimal ,`;
    throw new MillraceError("AMBIGUOUS_INPUT", message, { position: { file: name } });
  }
}
