// Settles, from the inputs' heads, the keys of a sort or merge and how each input's records get into the output.
import { invalidOption } from "../common/errors.js";
import { parseColumnName } from "../records/columns.js";
import type { Source } from "../records/input/source.js";
import type { ValueKind } from "../records/kernel/exports.js";
import { type ColumnRequest, type Planned, type PlannedInput, planReading, type ReadPlan } from "../records/plan.js";
import type { OpenJob } from "../records/read/with-inputs.js";
import type { RowFormat } from "../records/row-format.js";
import { columnsOf } from "../records/sniff/locate-column.js";
import type { Profile } from "../records/sniff/value-style.js";
import { findLogStyles, formatOfLogs, type LogStyle, NO_LOG } from "./log-style.js";
import type { Terms } from "./options.js";
import {
  checkFits,
  checkOneDecimalMark,
  endsLinesWithCrLf,
  isWrittenLike,
  labelNameOf,
  labelPrefix,
  withoutLineEnd,
} from "./output-shape.js";

export interface ArrangedInput extends PlannedInput {
  /** kernel/sort/payload.ts explains these. */
  mode: "none" | "record" | "fields" | "cells";
  keepsCr: boolean;
  label: string;
  logStyle: LogStyle;
}

/** All that a thread needs in order to turn records into entries; it can be cloned. */
export interface Arrangement {
  plan: Omit<ReadPlan, "inputs"> & { inputs: ArrangedInput[] };
  /** A key with no column is the whole record. */
  keys: { column: number | undefined; kind: ValueKind; descending: boolean }[];
  isCrLf: boolean;
  /** How to write records that cannot keep their bytes, and from which columns. */
  rowFormat: RowFormat | undefined;
  cellColumns: number[];
}

export interface Arranged {
  planned: Planned;
  arrangement: Arrangement;
  /** What goes above records that keep their format. */
  header: Uint8Array;
  /** The columns' names, when the output has another format. */
  conversion: { names: string[]; hasHeader: boolean } | undefined;
}

export async function arrange(job: OpenJob, terms: Terms): Promise<Arranged> {
  const { sources } = job;
  const { planned, converts, filled } = await planColumns(job, terms);
  const { plan, model, uses } = planned;
  const { syntax, delimiter, trailingDelimiter } = model.dialect;
  const cellColumns = uses.slice(terms.keys.length).map(({ column }) => column);
  const isReshaped = ({ dialect, fields }: PlannedInput): boolean =>
    dialect.delimiter !== delimiter ||
    dialect.trailingDelimiter !== trailingDelimiter ||
    cellColumns.some((column, field) => fields[column] !== field);
  const modeOf = (input: PlannedInput): ArrangedInput["mode"] => {
    if (terms.isCheck) return "none";
    if (cellColumns.length === 0 && !converts) return "record";
    if (converts || input.dialect.delimiter !== delimiter) return "cells";
    return isReshaped(input) ? "fields" : "record";
  };

  let isCrLf: boolean | undefined;
  const logStyles = terms.byTime ? await findLogStyles(sources, plan) : [];
  const inputs: ArrangedInput[] = [];
  for (const [place, input] of plan.inputs.entries()) {
    const matters = filled.has(place) && (syntax === "lines" || isCrLf === undefined);
    const hasCrLf = matters ? await endsLinesWithCrLf(sources[place]) : undefined;
    isCrLf ??= hasCrLf;
    const mode = modeOf(input);
    const label = !terms.label ? "" : mode === "record" ? labelPrefix(input.name, model) : input.name;
    const keepsCr = syntax === "lines" && !hasCrLf && !input.dialect.bareCrEndsLine;
    inputs.push({ ...input, mode, label, keepsCr, logStyle: logStyles[place] ?? NO_LOG });
  }

  // Lines that are written differently can be compared only column by column.
  const isMixed =
    syntax === "delimited" && cellColumns.length > 0 && [...filled].some((place) => isReshaped(inputs[place]));
  const keys = keysOf(terms, uses, isMixed && !terms.byTime ? cellColumns : [undefined]);
  const lineEnd = isCrLf ? "\r\n" : "\n";
  const names = [
    ...(terms.label ? [labelNameOf(model)] : []),
    ...cellColumns.map((column) => plan.columns[column].name),
  ];
  const rowFormat: RowFormat | undefined =
    cellColumns.length > 0 ? { style: "csv", names, delimiter, lineEnd } : undefined;
  const arrangement = { plan: { ...plan, inputs }, keys, isCrLf: isCrLf ?? false, rowFormat, cellColumns };
  const headerLabel = Buffer.from(terms.label ? labelPrefix(names[0], model) : "");
  return {
    planned: { ...planned, plan: arrangement.plan },
    arrangement,
    header: Buffer.concat(
      model.headerBytes ? [headerLabel, withoutLineEnd(model.headerBytes), Buffer.from(lineEnd)] : [],
    ),
    conversion: converts ? { names, hasHeader: model.names !== undefined } : undefined,
  };
}

/** Plans the keys' columns, and after them every column if some records cannot keep their bytes. */
async function planColumns(
  { sources, settings: given, workspace }: OpenJob,
  terms: Terms,
): Promise<{ planned: Planned; converts: boolean; filled: Set<number> }> {
  const settings = terms.byTime ? { ...given, inputFormat: formatOfLogs(sources, given) } : given;
  const requests = terms.keys.map(
    ({ text, kind }, place): ColumnRequest => ({
      column: parseColumnName(text),
      kind: kind ?? (terms.needsTime && place === 0 ? "time" : kindOfProfile),
    }),
  );
  const planned = await planReading(sources, requests, settings, workspace.signal);
  const { model, plan } = planned;
  const filled = new Set<number>();
  for (const [place, input] of plan.inputs.entries()) if (await holdsText(input, sources[place])) filled.add(place);
  if (terms.isCheck || filled.size === 0) return { planned, converts: false, filled };

  const inputs = plan.inputs.filter((_, place) => filled.has(place));
  for (const input of inputs) checkFits(input, inputs[0]);
  checkOneDecimalMark(inputs);
  const { syntax, delimiter } = model.dialect;
  const ownFormat = syntax === "delimited" ? { ",": "csv", "\t": "tsv" }[delimiter] : syntax;
  const converts = terms.format !== undefined && terms.format !== ownFormat;
  if (!converts && (syntax !== "delimited" || inputs.every((input) => isWrittenLike(input, model))))
    return { planned, converts, filled };

  const cells = columnsOf(model).map((column): ColumnRequest => ({ column, kind: "text" }));
  // Columns given by number would put in doubt what the first plan has settled.
  const headers = new Set(inputs.map(({ headerBytes }) => headerBytes !== undefined));
  const again = { ...settings, header: headers.size === 1 ? headers.has(true) : undefined, onNotice: undefined };
  return { planned: await planReading(sources, [...requests, ...cells], again, workspace.signal), converts, filled };
}

function kindOfProfile({ presentCount, numberCount }: Profile): ValueKind {
  return presentCount > 0 && numberCount === presentCount ? "number" : "text";
}

function keysOf(terms: Terms, uses: Planned["uses"], byDefault: (number | undefined)[]): Arrangement["keys"] {
  const { reverse } = terms;
  const keys: Arrangement["keys"] =
    terms.keys.length > 0
      ? terms.keys.map(({ descending = false }, place) => ({ ...uses[place], descending: descending !== reverse }))
      : byDefault.map((column) => ({ column, kind: terms.byTime ? "time" : "text", descending: reverse }));
  if (terms.needsTime && (keys[0].kind !== "time" || keys[0].descending))
    throw invalidOption("--since, --until and --window need --by-time, or a first key that is a rising time");
  return keys;
}

async function holdsText({ headerBytes, start, end }: PlannedInput, source: Source): Promise<boolean> {
  if (headerBytes) return true;
  return start < (end === Infinity ? (await source.head(start + 1)).length : end);
}
