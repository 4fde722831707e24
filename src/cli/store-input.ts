import { isUtf8 } from "node:buffer";
import { constants, createReadStream } from "node:fs";
import { access } from "node:fs/promises";
import { addAbortSignal } from "node:stream";
import { abortError, MillraceError } from "../common/errors.js";
import { ioError } from "../common/io-error.js";
import { lineBatches } from "../common/line-batches.js";
import { textIfFile } from "../io/input/decode.js";
import type { NewEvent, Store } from "../store/index.js";
import { MAX_EVENT_BYTES } from "../store/stage.js";

const STANDARD_INPUT = "-";
/** Reading goes on while this many batches wait for the disk, so that they share a sync. */
const BATCHES_IN_FLIGHT = 32;

/** Finds a mistyped name before anything is stored. */
export async function checkReadable(files: string[]): Promise<void> {
  for (const file of files) {
    if (file === STANDARD_INPUT) continue;
    await access(file, constants.R_OK).catch((cause) => Promise.reject(ioError("read", file, cause)));
  }
}

/** Appends an event for each line. A failure says how many were stored, so that the rest can be sent again. */
export async function appendLines(store: Store, topic: string, files: string[], signal: AbortSignal): Promise<void> {
  const inFlight: Promise<void>[] = [];
  const failed = new AbortController();
  let stored = 0;
  const count = (ids: number[]): void => {
    stored += ids.length;
  };
  let failure: unknown;
  try {
    for (const file of files.length > 0 ? files : [STANDARD_INPUT]) {
      for await (const events of readEvents(file, topic, AbortSignal.any([signal, failed.signal]))) {
        inFlight.push(store.append(events).then(count, (error) => failed.abort(error)));
        if (inFlight.length >= BATCHES_IN_FLIGHT) await inFlight.shift();
      }
    }
  } catch (error) {
    failure = error;
  }
  await Promise.all(inFlight);
  failure = failed.signal.reason ?? failure;
  if (failure === undefined) return;
  if (!(failure instanceof MillraceError)) throw failure;
  const { code, message, position } = failure;
  throw new MillraceError(code, `${message} (events stored: ${stored})`, { cause: failure, position });
}

async function* readEvents(path: string, topic: string, signal: AbortSignal): AsyncGenerator<NewEvent[], void> {
  const file = path === STANDARD_INPUT ? "standard input" : path;
  const input = path === STANDARD_INPUT ? process.stdin : createReadStream(path, { highWaterMark: 2 ** 18 });
  try {
    // Its reader meets the error too; this keeps one that comes before then from being thrown.
    addAbortSignal(signal, input).on("error", () => {});
    const text = path === STANDARD_INPUT ? input : await textIfFile(input, path);
    for await (const { lines, firstLine } of lineBatches(text, { file, maxLineBytes: MAX_EVENT_BYTES })) {
      const bad = lines.findIndex((line) => !isUtf8(line));
      const good = bad < 0 ? lines : lines.slice(0, bad);
      yield good.filter((line) => !line.every(isSpace)).map((data) => ({ topic, data }));
      if (bad < 0) continue;
      const line = firstLine + bad;
      throw new MillraceError(
        "BAD_RECORD",
        `${file}, line ${line}: this is not UTF-8 text; decompress or convert it first`,
        {
          position: { file, line },
        },
      );
    }
  } catch (cause) {
    throw signal.aborted ? abortError(signal) : ioError("read", file, cause);
  } finally {
    if (path !== STANDARD_INPUT) input.destroy();
  }
}

function isSpace(byte: number): boolean {
  return byte === 0x20 || byte === 0x09 || byte === 0x0d;
}
