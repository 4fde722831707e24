// What `rows`, `sort` and `merge` share: their results are records, or columns made from each.
import { scanRequestOf } from "../../engine/compile.js";
import type { Job } from "../../engine/job.js";
import { type Prepared, runPlan, type Summary } from "../../engine/run-plan.js";
import type { OutputFormat } from "../../formats/choose-format.js";
import type { Dataset, Scan } from "../../formats/format.js";
import { openDataset } from "../../formats/open-dataset.js";
import { objectOutput, outputBelow, type RowOutput, textOutput } from "../../formats/row-output.js";
import type { Write } from "../../io/output/write-output.js";
import { CellKind, Storage } from "../../kernel/abi.js";
import { call } from "../../kernel/expression.js";
import { labelNameBeside } from "../../query/column-names.js";
import type { PlanContext } from "../../query/input-scope.js";
import type { Cell, Plan, Projection } from "../../query/plan/plan.js";
import { EVERY_COLUMN } from "../../query/plan/project.js";
import { type Ordering, planRecords } from "../../query/plan/records.js";
import { nameHintsOf, type Query } from "../../query/query.js";
import { textOf } from "../../query/value.js";

export interface RecordsJob {
  query: Query;
  ordering?: Ordering;
  /** Whether each record is marked with its file. */
  isLabelled?: boolean;
}

export type Destination =
  /** With no format, the inputs keep their own. */
  | { kind: "text"; format: OutputFormat | undefined; write: Write }
  | { kind: "objects"; hasExactNumbers: boolean; holdsAllRows: boolean; take(rows: object[]): void | Promise<void> }
  | { kind: "none" };

export function openRecords(job: Job, { query, ordering }: RecordsJob, isJsonOutput: boolean): Promise<Dataset> {
  const { sources, settings, workspace } = job;
  const logs = ordering?.byTime ? { isJsonOutput } : undefined;
  return openDataset(sources, settings, { hints: nameHintsOf(query, false), signal: workspace.signal, logs });
}

export function runRecords(
  job: Job,
  dataset: Dataset,
  request: RecordsJob,
  destination: Destination,
): Promise<Summary> {
  const { isJson } = dataset.schema;
  const isJsonOutput =
    destination.kind === "objects" ||
    (destination.kind === "text" && (destination.format ?? (isJson && "jsonl")) === "jsonl");
  const holdsAllRows = destination.kind === "objects" && destination.holdsAllRows;
  const rewind = destination.kind === "text" ? destination.write.rewind : undefined;
  const prepare = (context: PlanContext): Promise<Prepared> => prepareRecords(dataset, request, destination, context);
  return runPlan(job, { dataset, query: request.query, isJsonOutput, holdsAllRows, rewind, prepare });
}

async function prepareRecords(
  dataset: Dataset,
  request: RecordsJob,
  destination: Destination,
  context: PlanContext,
): Promise<Prepared> {
  const { query, ordering, isLabelled = false } = request;
  const planFor = async (select: Query["select"], comparesColumns: boolean): Promise<[Plan, Scan]> => {
    const plan = planRecords({ query, ordering, select, comparesColumns }, context);
    if (isLabelled && plan.projection) addLabel(plan.projection);
    return [plan, await dataset.scan(scanRequestOf(plan))];
  };
  const isCopied = query.select === undefined && takesOwnFormat(destination, context.schema.isJson);
  let [plan, scan] = await planFor(isCopied ? undefined : (query.select ?? EVERY_COLUMN), false);
  const isWritten = destination.kind !== "none";
  if (isWritten && (query.select?.some(({ star }) => star) ?? true)) scan.checkSameColumns();
  if (isWritten && query.select === undefined && !scan.areAlike) [plan, scan] = await planFor(EVERY_COLUMN, true);
  const { projection } = plan;
  const cells = projection && new Set(projection.cells.map(({ expression }) => expression.text));
  const { style, delimiter, lineEnd, header } = await scan.prepareRecords({
    mode: isCopied ? (isWritten ? "bytes" : "none") : "cells",
    written: scan.columns.flatMap(({ text }, place) => (isWritten && cells?.has(text) !== false ? place : [])),
    isLabelled,
    findsLogTimes: ordering?.byTime ?? false,
  });
  const { names = [], hasHeader = true } = projection ?? {};
  const outputOf = (): RowOutput => {
    if (destination.kind === "objects") return objectOutput(names, destination.hasExactNumbers, destination.take);
    if (destination.kind === "none") return textOutput("csv", [], async () => {});
    const { format, write } = destination;
    if (isCopied) return outputBelow(header, { style: "csv", names, delimiter, lineEnd }, write);
    if (format || delimiter === undefined) return textOutput(format ?? style, names, write, { hasHeader });
    // Beside cells with decimal commas, a reader would take `1.234` for a thousand times more.
    if (projection && scan.decimalMarks.join("") === ",") projection.cells = projection.cells.map(withDecimalComma);
    return textOutput(style, names, write, { hasHeader, delimiter, lineEnd });
  };
  return { plan, scan, output: outputOf() };
}

function withDecimalComma(cell: Cell): Cell {
  if (cell.kind !== CellKind.Number) return cell;
  return {
    expression: call("replace", Storage.Text, [cell.expression, textOf("."), textOf(",")]),
    kind: CellKind.Text,
  };
}

function takesOwnFormat(destination: Destination, isJson: boolean): boolean {
  if (destination.kind === "objects") return isJson && !destination.hasExactNumbers;
  return destination.kind === "none" || destination.format === undefined;
}

function addLabel({ names, cells }: Projection): void {
  names.unshift(labelNameBeside(names));
  cells.unshift({ expression: { ...call("label", Storage.Text, []), isConstant: false }, kind: CellKind.Text });
}
