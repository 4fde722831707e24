// The ways to take records: written to an output, or as batches of objects.
import { fstatSync, type Stats } from "node:fs";
import { invalidOption } from "../../common/errors.js";
import { stat } from "../../common/files.js";
import { pulled } from "../../common/pulled.js";
import { type Job, withInputs } from "../../engine/job.js";
import type { Summary } from "../../engine/run-plan.js";
import type { ResourceOptions } from "../../engine/workspace.js";
import { chooseFormat, type OutputFormat, type OutputOptions } from "../../formats/choose-format.js";
import type { Dataset } from "../../formats/format.js";
import type { ReadOptions } from "../../formats/options.js";
import { deferStreamErrors, type Input } from "../../io/input/source.js";
import { pathOf, type Write, writeOutput } from "../../io/output/write-output.js";
import { openRecords, type RecordsJob, runRecords } from "./run-records.js";

type Inputs = Input | readonly Input[];
type Options = ReadOptions & ResourceOptions;
type ObjectOptions = Options & { exactNumbers?: boolean };

export function withLocalInputs<Result>(
  inputs: Inputs,
  options: Options,
  run: (job: Job) => Promise<Result>,
): Promise<Result> {
  if (options.executor?.inProcess === false)
    throw invalidOption("rows, sort and merge run on this machine's threads, not on a cluster");
  return withInputs(inputs, options, run);
}

export function writeRecords(inputs: Inputs, options: Options & OutputOptions, request: RecordsJob): Promise<Summary> {
  const { output, format: given, signal } = options;
  const produce = (write: Write): Promise<Summary> =>
    withLocalInputs(inputs, options, async (job) => {
      const replaced = given === undefined ? await findReplacedInput(job, inputs, options) : -1;
      // The first input sets how records are written, so sorting it in place leaves its format alone, whatever its name.
      const asked = replaced === 0 ? undefined : chooseFormat(options);
      const dataset = await openRecords(job, request, given === undefined && asked === "jsonl");
      const format = asked && (await chooseOtherFormat(dataset, replaced, options));
      return runRecords(job, dataset, request, { kind: "text", format, write });
    });
  deferStreamErrors(inputs);
  return writeOutput(output, produce, { signal });
}

/** Undefined where the inputs' own format is what is asked for, or is that of the file being replaced. */
async function chooseOtherFormat(
  dataset: Dataset,
  replaced: number,
  options: OutputOptions,
): Promise<OutputFormat | undefined> {
  const form = await dataset.formOf();
  const old = replaced < 0 ? undefined : await dataset.formOf(replaced);
  return old?.syntax === form.syntax && old.delimiter === form.delimiter ? undefined : chooseFormat(options, form);
}

/** The place among the sources of the file that the output replaces, or -1. */
async function findReplacedInput({ sources }: Job, inputs: Inputs, { output }: OutputOptions): Promise<number> {
  const target = await statOf(pathOf(output));
  if (!target?.isFile()) return -1;
  const isTarget = (stats: Stats | undefined): boolean => stats?.dev === target.dev && stats.ino === target.ino;
  // The first input may be a stream from the file, as in `sort -o FILE < FILE`.
  const { fd, path: streamed } = [inputs].flat()[0] as { fd?: unknown; path?: string };
  const first = typeof fd === "number" ? fstatSync(fd) : await statOf(streamed);
  return isTarget(first) ? 0 : sources.findIndex(({ stats }) => isTarget(stats));
}

async function statOf(path: string | undefined): Promise<Stats | undefined> {
  return path === undefined ? undefined : stat(path).catch(() => undefined);
}

export function recordBatches<Row>(inputs: Inputs, options: ObjectOptions, request: RecordsJob): AsyncGenerator<Row[]> {
  return pulled(
    (take, signal) => takeObjects(inputs, { ...options, signal }, request, take as never, false),
    options.signal,
  );
}

export async function collectRecords<Row>(inputs: Inputs, options: ObjectOptions, request: RecordsJob): Promise<Row[]> {
  const batches: object[][] = [];
  await takeObjects(inputs, options, request, (rows) => void batches.push(rows), true);
  return (batches.length === 1 ? batches[0] : batches.flat()) as Row[];
}

function takeObjects(
  inputs: Inputs,
  options: ObjectOptions,
  request: RecordsJob,
  take: (rows: object[]) => void | Promise<void>,
  holdsAllRows: boolean,
): Promise<Summary> {
  const destination = { kind: "objects", hasExactNumbers: options.exactNumbers ?? false, holdsAllRows, take } as const;
  return withLocalInputs(inputs, options, async (job) =>
    runRecords(job, await openRecords(job, request, true), request, destination),
  );
}
