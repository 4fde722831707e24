import { throwIfAborted } from "../common/errors.js";
import type { Dialect } from "./dialect.js";
import type { FileVersion } from "./input/file-version.js";
import type { Source } from "./input/source.js";
import { Kernel } from "./kernel/kernel.js";
import type { ReadSettings } from "./options.js";
import {
  addJsonPaths,
  type ColumnRequest,
  type ColumnSet,
  cellsReadAs,
  chooseColumns,
  decideKinds,
  locateColumns,
  unseenColumns,
} from "./sniff/column-set.js";
import { InputStyles } from "./sniff/input-styles.js";
import { findLayout, findLongerSample, type Layout, SAMPLE_ROWS } from "./sniff/layout.js";
import type { Located } from "./sniff/locate-column.js";
import { Probe } from "./sniff/probe.js";
import { type Profile, profileOf } from "./sniff/value-style.js";
import { recordsEnd, settleTotals, type TotalsRule } from "./totals-row.js";

export type { ColumnRequest };

export interface PlannedInput {
  name: string;
  /** Set when any thread can read any part of it; otherwise it is a stream. */
  path: string | undefined;
  /** Set for a regular file. */
  version: FileVersion | undefined;
  /** The offsets of its records in its text. The end of a stream is not known. */
  start: number;
  end: number;
  totals: TotalsRule | undefined;
  firstLine: number;
  dialect: Dialect;
  /** The field of each of the plan's columns. */
  fields: number[];
  headerBytes: Uint8Array | undefined;
}

/** All that a thread needs in order to read a job's inputs; it can be cloned. */
export interface ReadPlan {
  columns: ColumnSet["columns"];
  inputs: PlannedInput[];
  timezone: string;
  chunkBytes: number;
  skipsBadRecords: boolean;
}

export interface Planned {
  plan: ReadPlan;
  uses: ColumnSet["uses"];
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
  const styles = new InputStyles(probe, settings.dateFormat);
  const inputs: PlannedInput[] = [];
  let set = unseenColumns(Array.isArray(requests) ? requests : []);
  let model: Layout | undefined;
  let firstLayout: Layout | undefined;
  let textBytes = 0;
  let mayLookFurther = true;
  const profile = (cells: string[]): Profile => profileOf(probe, cells, settings.datePattern);

  for (const source of sources) {
    throwIfAborted(signal);
    const readsValues = set.undecided.size > 0 || set.uses.some(({ kind }) => kind !== "text");
    const request = { probe, settings, columns: set.sought, model, readsValues };
    const layout = await findLayout(source, request);
    const totals = settleTotals(source.name, layout, settings);
    firstLayout ??= layout;
    let located: Located[] = [];
    if (!layout.isEmpty && model) {
      located = await locateColumns(set, layout, source.name);
    } else if (!layout.isEmpty) {
      model = layout;
      [set, located] = await chooseColumns(Array.isArray(requests) ? requests : requests(model), model, source.name);
    }
    if (!layout.isEmpty) decideKinds(set, located, source.name, profile, settings.onNotice);
    if (set.undecided.size > 0 && mayLookFurther && (layout.json ?? layout).rows.length > 0) {
      mayLookFurther = false;
      const longer = await findLongerSample(source, request, layout);
      settleTotals(source.name, longer, settings);
      const further = await locateColumns(set, longer, source.name);
      for (const [column, found] of located.entries())
        found.cells = further[column].cells.filter((cell) => cell !== "").slice(0, SAMPLE_ROWS);
      decideKinds(set, located, source.name, profile, settings.onNotice);
    }
    addJsonPaths(set, located);
    const [numbers, times] = [cellsReadAs("number", set, located), cellsReadAs("time", set, located)];
    styles.add(source.name, layout.dialect, { numbers, times, rows: layout.rows });
    inputs.push(await plannedInput(source, layout, located, totals));
    textBytes += layout.textBytes ?? (source.stats?.size ?? Infinity) * (source.isSeekable ? 1 : USUAL_COMPRESSION);
  }
  kernel.release();
  styles.settle();
  const { timezone, chunkBytes, skipsBadRecords } = settings;
  const plan = { columns: set.columns, inputs, timezone, chunkBytes, skipsBadRecords };
  return { plan, uses: set.uses, model: model ?? (firstLayout as Layout), textBytes };
}

async function plannedInput(
  source: Source,
  layout: Layout,
  located: Located[],
  totals: TotalsRule | undefined,
): Promise<PlannedInput> {
  return {
    name: source.name,
    path: source.isSeekable ? source.path : undefined,
    version: source.version,
    start: layout.start,
    end: await recordsEnd(source, layout.start, totals),
    totals,
    firstLine: layout.firstLine,
    dialect: layout.dialect,
    fields: located.map(({ field }) => field),
    headerBytes: layout.headerBytes,
  };
}
