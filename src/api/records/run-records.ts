// What `rows`, `sort` and `merge` share: their results are records, or columns made from each.
import { scanRequestOf } from "../../engine/compile.js";
import type { Job } from "../../engine/job.js";
import { type Prepared, runPlan, type Summary } from "../../engine/run-plan.js";
import type { OutputFormat } from "../../formats/choose-format.js";
import { objectOutput, outputBelow, type RowOutput, textOutput } from "../../formats/row-output.js";
import {
  checkSameColumns,
  checkSameDecimalMarks,
  copiedHeader,
  keepBytes,
  labelInputs,
  labelNameBeside,
} from "../../formats/text/copied-records.js";
import { TextDataset } from "../../formats/text/dataset.js";
import { findLogStyle, formatOfLogs } from "../../formats/text/sniff/log-style.js";
import type { TextScan } from "../../formats/text/text-scan.js";
import type { Write } from "../../io/output/write-output.js";
import { CellKind, RecordMode, Storage } from "../../kernel/abi.js";
import { call } from "../../kernel/expression.js";
import type { PlanContext } from "../../query/input-scope.js";
import type { Plan, Projection } from "../../query/plan/plan.js";
import { EVERY_COLUMN } from "../../query/plan/project.js";
import { type Ordering, planRecords } from "../../query/plan/records.js";
import { nameHintsOf, type Query } from "../../query/query.js";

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

export async function openRecords(
  job: Job,
  { query, ordering }: RecordsJob,
  isJsonOutput: boolean,
): Promise<TextDataset> {
  const { sources, settings, workspace } = job;
  const inputFormat = ordering?.byTime ? await formatOfLogs(sources, settings, isJsonOutput) : settings.inputFormat;
  return TextDataset.open(sources, { ...settings, inputFormat }, nameHintsOf(query, false), workspace.signal);
}

export function runRecords(
  job: Job,
  dataset: TextDataset,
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
  dataset: TextDataset,
  request: RecordsJob,
  destination: Destination,
  context: PlanContext,
): Promise<Prepared> {
  const { query, ordering, isLabelled = false } = request;
  const { sources, model } = dataset;
  const planFor = async (select: Query["select"], comparesColumns: boolean): Promise<[Plan, TextScan]> => {
    const plan = planRecords({ query, ordering, select, comparesColumns }, context);
    if (isLabelled && plan.projection) addLabel(plan.projection);
    return [plan, await dataset.scan(scanRequestOf(plan))];
  };
  const isCopied = query.select === undefined && takesOwnFormat(destination, context.schema.isJson);
  let [plan, scan] = await planFor(isCopied ? undefined : (query.select ?? EVERY_COLUMN), false);
  if (destination.kind !== "none") {
    if (query.select?.some(({ star }) => star) ?? true) checkSameColumns(scan.inputs);
    if (query.select === undefined && scan.inputs.some(({ isLikeFirst }) => !isLikeFirst))
      [plan, scan] = await planFor(EVERY_COLUMN, true);
    const written = plan.projection && new Set(plan.projection.cells.map(({ expression }) => expression.text));
    checkSameDecimalMarks(
      scan.inputs,
      scan.columns.flatMap(({ text }, place) => (written?.has(text) === false ? [] : place)),
    );
  }
  const { inputs } = scan;
  const lineEnd = await keepBytes(inputs, sources, model);
  for (const input of inputs) {
    if (!isCopied || destination.kind === "none") input.mode = isCopied ? RecordMode.None : RecordMode.Cells;
    if (ordering?.byTime) input.logStyle = await findLogStyle(dataset.probe, sources[input.number], input);
  }
  dataset.releaseProbe();
  if (isLabelled) labelInputs(inputs, model);
  const { names = [], hasHeader = true } = plan.projection ?? {};
  const { syntax, delimiter } = model.dialect;
  const own = syntax === "delimited" ? { delimiter, lineEnd } : {};
  const outputOf = (): RowOutput => {
    if (destination.kind === "objects") return objectOutput(names, destination.hasExactNumbers, destination.take);
    if (destination.kind === "none") return textOutput("csv", [], async () => {});
    const { format, write } = destination;
    if (isCopied)
      return outputBelow(
        () => copiedHeader(model, isLabelled, lineEnd),
        { style: "csv", names, ...own, lineEnd },
        write,
      );
    return textOutput(format ?? (syntax === "jsonl" ? "jsonl" : "csv"), names, write, {
      hasHeader,
      ...(format ? {} : own),
    });
  };
  return { plan, scan, output: outputOf() };
}

function takesOwnFormat(destination: Destination, isJson: boolean): boolean {
  if (destination.kind === "objects") return isJson && !destination.hasExactNumbers;
  return destination.kind === "none" || destination.format === undefined;
}

function addLabel({ names, cells }: Projection): void {
  names.unshift(labelNameBeside(names));
  cells.unshift({ expression: { ...call("label", Storage.Text, []), isConstant: false }, kind: CellKind.Text });
}
