import { fstatSync, type Stats } from "node:fs";
import { stat } from "../common/files.js";
import { chooseFormat, type OutputFormat } from "../output/choose-format.js";
import { type Output, pathOf } from "../output/sink.js";
import type { Input } from "../records/options.js";
import type { OpenJob } from "../records/read/with-inputs.js";
import { type Arranged, arrange } from "./arrange.js";
import type { Terms } from "./options.js";

const OPENING_BRACE = 0x7b;

/** Plans a sort or merge, with the format to which its records are converted, if any. */
export async function arrangeForOutput(
  job: OpenJob,
  terms: Terms,
  inputs: Input | readonly Input[],
  output: Output,
): Promise<{ arranged: Arranged; format: OutputFormat | undefined }> {
  const replaced = await findReplacedInput(job, inputs, output);
  // The first input sets how records are written, so sorting it in place leaves its format alone, whatever its name.
  const asked =
    replaced === 0 && terms.format === undefined ? undefined : chooseFormat({ output, format: terms.format });
  if (asked === terms.format) return { arranged: await arrange(job, terms), format: asked };

  const settings = asked === "jsonl" && terms.byTime ? await withJsonLogs(job) : job.settings;
  const copying = await arrange({ ...job, settings }, terms);
  const { model, plan } = copying.planned;
  const { syntax, delimiter } = model.dialect;
  const isLikeModel = ({ dialect }: (typeof plan.inputs)[number]): boolean =>
    dialect.syntax === syntax && dialect.delimiter === delimiter;
  const keepsFormat = replaced >= 0 && isLikeModel(plan.inputs[replaced]);
  const format = keepsFormat
    ? undefined
    : chooseFormat({ output }, { syntax, delimiter, name: plan.inputs.find(isLikeModel)?.name });
  if (format === undefined) return { arranged: copying, format };
  // Only the inputs' heads tell whether they suit the name, and the first plan has given their notices.
  const quiet = { ...job, settings: { ...settings, onNotice: undefined } };
  return { arranged: await arrange(quiet, { ...terms, format }), format };
}

/** The place among the sources of the file that the output replaces, or -1. */
async function findReplacedInput(
  { sources }: OpenJob,
  inputs: Input | readonly Input[],
  output: Output,
): Promise<number> {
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

/** Logs are usually read as plain lines, which would put each line of JSON inside a JSON string. */
async function withJsonLogs({ sources, settings }: OpenJob): Promise<OpenJob["settings"]> {
  if (settings.inputFormat !== undefined || settings.delimiter !== undefined) return settings;
  for (const source of sources) {
    const [first = OPENING_BRACE] = await source.head(1);
    if (first !== OPENING_BRACE) return settings;
  }
  return { ...settings, inputFormat: "jsonl" };
}
