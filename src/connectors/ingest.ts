import { stat } from "node:fs/promises";
import { type Batcher, createBatcher } from "../batch/batcher.js";
import type { BatcherMetrics } from "../batch/metrics.js";
import { PermanentError } from "../batch/permanent-error.js";
import { type MetricsAddress, serveMetrics } from "../batch/prometheus.js";
import { type Limits, resolveLimits, TUNING_OPTIONS } from "../batch/settings.js";
import type { BatcherOptions } from "../batch/types.js";
import { checkOptions } from "../common/check-options.js";
import { invalidOption, MillraceError, messageOf } from "../common/errors.js";
import { tell } from "../common/tell.js";
import { openSink, openSource } from "./address.js";
import { openDeadLetterFile } from "./dead-letter-file.js";
import { sampleOf } from "./dry-run.js";
import { requiredField } from "./exact-json.js";
import type { RawRecord } from "./raw-record.js";
import type { OpenOptions, Sink, Source } from "./types.js";

type Tuning = Omit<BatcherOptions<RawRecord>, "write" | "key" | "deadLetter" | "signal">;

export interface IngestOptions extends Tuning, OpenOptions {
  /** A top-level field, or a function of the message. */
  key?: string | BatcherOptions<RawRecord>["key"];
  /** A file to append invalid rows to, or a function that takes them. */
  deadLetter?: string | BatcherOptions<RawRecord>["deadLetter"];
  /** Checks all of a file, or one batch of a queue, against the sink. Nothing is kept and nothing is acked. */
  dryRun?: boolean;
  /** Serves Prometheus metrics while it runs. */
  metrics?: MetricsAddress;
  /** Stops reading and drains, as `close` does; `ingest` then resolves. */
  signal?: AbortSignal;
  /** Called twice a second. */
  onProgress?(metrics: BatcherMetrics): void;
}

export interface IngestResult extends BatcherMetrics {
  /** Set when a signal cut a file or a stream short: every line before this one is dealt with. */
  resumePoint: string | undefined;
  /** Invalid rows that no dead letter took and no queue will deliver again; in a dry run, all invalid rows. */
  skipped: number;
}

const DEFAULT_MAX_BYTES = 8 * 2 ** 20;
const PROGRESS_MS = 500;

/** Moves messages from a source to a sink, each an address or an open connector. It closes what it opened. */
export async function ingest(
  from: string | Source,
  to: string | Sink,
  options: IngestOptions = {},
): Promise<IngestResult> {
  const { signal, onNotice, dryRun, key } = options;
  const opened: { close(): Promise<void> }[] = [];
  const keep = <Resource extends (typeof opened)[number]>(resource: Resource): Resource => {
    opened.unshift(resource);
    return resource;
  };
  // Bad options are refused before anything is opened.
  checkOptions(options, ["dryRun", "metrics", "onProgress", "onNotice", ...TUNING_OPTIONS]);
  resolveLimits(options);
  await refuseSameFile(from, options.deadLetter);
  try {
    const sink = typeof to === "string" ? keep(await openSink(to, { signal, onNotice })) : to;
    const tuning = tuningFor(sink, options);
    const limits = resolveLimits(tuning);
    const leasing = { maxLeased: limits.maxPending, maxLeasedBytes: Math.min(limits.maxPendingBytes, 2 ** 40) };
    const source =
      typeof from === "string" ? keep(await openSource(from, { signal, onNotice, peek: dryRun, ...leasing })) : from;
    let deadLetter = dryRun ? undefined : options.deadLetter;
    if (typeof deadLetter === "string") deadLetter = keep(await openDeadLetterFile(deadLetter)).write;
    if (!dryRun) await sink.prepare?.();

    const readsOnce = dryRun || source.resumePoint !== undefined;
    let failure: MillraceError | undefined;
    const batcher: Batcher<RawRecord> = createBatcher<RawRecord, unknown>({
      ...tuning,
      write: dryRun ? sink.check : sink.write,
      key: typeof key === "string" ? (record) => requiredField(record, key) : key,
      deadLetter,
      onError: (error, details) => {
        // A queue delivers a failed batch again. A file cannot, so going on would leave a hole.
        if (!details.willRetry && (readsOnce || error instanceof PermanentError)) {
          failure ??= error;
          void batcher.close({ timeoutMs: 0 });
        }
        tell(options.onError, error, details);
      },
    });
    keep(batcher);
    if (options.metrics) {
      const { url } = keep(await serveMetrics([batcher], options.metrics));
      tell(onNotice, { kind: "serving", message: `serving metrics at ${url}` });
    }
    await run(batcher, source, limits, options);
    const resumePoint = source.resumePoint?.();
    const metrics = batcher.metrics();
    const skipped = readsOnce ? metrics.invalid - metrics.deadLettered : 0;
    if (!failure) return { ...metrics, resumePoint, skipped };
    const message = messageOf(failure) + (resumePoint ? `; stopped at ${resumePoint}` : "");
    throw new MillraceError(failure.code, message, { cause: failure });
  } finally {
    await closeAll(opened);
  }
}

function tuningFor({ batching = {} }: Sink, options: IngestOptions): Tuning {
  const tuning: Tuning = Object.fromEntries(Object.entries(options).filter(([name]) => TUNING_OPTIONS.includes(name)));
  return {
    ...tuning,
    name: tuning.name ?? "ingest",
    maxBytes: tuning.maxBytes ?? DEFAULT_MAX_BYTES,
    maxItems: tuning.maxItems ?? batching.maxItems,
    workers: tuning.workers ?? batching.workers,
    retry: { ...tuning.retry, attempts: tuning.retry?.attempts ?? batching.retry?.attempts },
  };
}

async function run(batcher: Batcher<RawRecord>, source: Source, limits: Limits, options: IngestOptions): Promise<void> {
  const { signal, onProgress, dryRun } = options;
  if (signal?.aborted) return;
  const drain = (): void => void batcher.close();
  const progress = onProgress && setInterval(() => tell(onProgress, batcher.metrics()), PROGRESS_MS);
  signal?.addEventListener("abort", drain);
  try {
    await batcher.consumeBatches(dryRun && !source.resumePoint ? sampleOf(source, limits.maxItems) : source);
  } finally {
    signal?.removeEventListener("abort", drain);
    clearInterval(progress);
  }
}

/** One failure to close must not leave the others open. */
async function closeAll([first, ...rest]: { close(): Promise<void> }[]): Promise<void> {
  try {
    await first?.close();
  } finally {
    if (rest.length > 0) await closeAll(rest);
  }
}

/** Each dead letter would be read again as a row. */
async function refuseSameFile(input: unknown, deadLetter: unknown): Promise<void> {
  if (typeof input !== "string" || typeof deadLetter !== "string") return;
  const paths = [input === "-" ? "/dev/stdin" : input, deadLetter];
  const [read, written] = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  if (read?.isFile() && read.dev === written?.dev && read.ino === written.ino) {
    throw invalidOption(`the dead-letter file ${deadLetter} is also the input`);
  }
}
