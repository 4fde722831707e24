import { invalidOption, MillraceError } from "../common/errors.js";
import { parseCount, parseDuration, parseSize } from "../common/units.js";
import { type IngestOptions, type IngestResult, ingest } from "../connectors/ingest.js";
import { formatCount, IngestLog } from "./ingest-log.js";
import { interruptSignal, signalExitCode } from "./process.js";

type TextFlag =
  | "maxItems"
  | "maxBytes"
  | "maxWait"
  | "maxPending"
  | "maxPendingBytes"
  | "key"
  | "workers"
  | "attempts"
  | "retryMin"
  | "retryMax"
  | "timeout"
  | "nackDelay"
  | "closeTimeout"
  | "deadLetter"
  | "metricsPort"
  | "metricsHost"
  | "name";

export type IngestFlags = Partial<Record<TextFlag, string> & Record<"dryRun" | "quiet", boolean>>;

/** A client that is still dialling, or a request to a server that hangs, cannot be cancelled. */
const LINGER_MS = 2000;

export async function runIngest(source: string, sink: string, flags: IngestFlags): Promise<void> {
  const options = optionsFrom(flags);
  const log = new IngestLog(flags.quiet ?? false);
  const signal = interruptSignal();
  signal.addEventListener("abort", () => log.notice("draining; a second signal exits at once"));
  let result: IngestResult;
  try {
    result = await ingest(source, sink, {
      ...options,
      signal,
      onProgress: (metrics) => log.status(metrics),
      onNotice: ({ message }) => log.notice(message),
      onError: (error, { willRetry }) => log.problem(`${error.message}; ${willRetry ? "trying again" : "giving up"}`),
      onInvalid: ({ data, error }) => log.problem(`${data.origin}: ${error.message}`),
    });
  } finally {
    log.end();
    setTimeout(() => process.exit(), LINGER_MS).unref();
  }
  log.notice(summaryOf(result, flags));
  if (result.resumePoint) {
    log.problem(`stopped at ${result.resumePoint}`);
    process.exitCode = signalExitCode();
  } else if (result.skipped > 0) {
    const advice = flags.dryRun ? "" : " not written; --dead-letter FILE keeps such rows";
    throw new MillraceError("BAD_RECORD", `${formatCount(result.skipped, "invalid row")}${advice}`);
  }
}

function summaryOf({ received, acked, nacked, deadLettered, ackFailures }: IngestResult, flags: IngestFlags): string {
  if (flags.dryRun) return `dry run: checked ${formatCount(received, "row")} and wrote nothing`;
  const parts = [`wrote ${formatCount(acked - deadLettered, "row")}`];
  if (deadLettered > 0) parts.push(`put ${formatCount(deadLettered, "invalid row")} in ${flags.deadLetter}`);
  if (nacked > 0) parts.push(`left ${formatCount(nacked, "row")} unwritten`);
  if (ackFailures > 0) parts.push(`failed to ack ${formatCount(ackFailures, "group")} of rows, which may come again`);
  return parts.join(", ");
}

function optionsFrom(flags: IngestFlags): IngestOptions {
  const read = <Value>(flag: TextFlag, parse: (text: string, option: string) => Value): Value | undefined => {
    const text = flags[flag];
    return text === undefined ? undefined : parse(text, `--${flag.replace(/[A-Z]/g, "-$&").toLowerCase()}`);
  };
  const positive = (text: string, option: string): number => parseCount(text, option, 1);
  const port = read("metricsPort", parseCount);
  if (flags.metricsHost !== undefined && port === undefined) throw invalidOption("--metrics-host needs --metrics-port");
  return {
    name: flags.name,
    maxItems: read("maxItems", positive),
    maxBytes: read("maxBytes", parseSize),
    maxWaitMs: read("maxWait", parseDuration),
    maxPending: read("maxPending", positive),
    maxPendingBytes: read("maxPendingBytes", parseSize),
    key: flags.key,
    workers: read("workers", parseWorkers),
    retry: {
      attempts: read("attempts", positive),
      minDelayMs: read("retryMin", parseDuration),
      maxDelayMs: read("retryMax", parseDuration),
    },
    timeoutMs: read("timeout", parseDuration),
    nackDelayMs: read("nackDelay", parseDuration),
    closeTimeoutMs: read("closeTimeout", parseDuration),
    deadLetter: flags.deadLetter,
    dryRun: flags.dryRun,
    metrics: port === undefined ? undefined : { port, host: flags.metricsHost || undefined },
  };
}

function parseWorkers(text: string, option: string): { min: number; max: number } {
  const [, least, most = least] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  const range = { min: Number(least), max: Number(most) };
  if (range.min >= 1 && range.max >= range.min) return range;
  throw invalidOption(`${option} takes a number or a range such as 1-10, not "${text}"`);
}
