import { isUtf8 } from "node:buffer";
import { type FileHandle, open } from "node:fs/promises";
import { dirname } from "node:path";
import type { DeadLetter } from "../batch/types.js";
import { ioError } from "../common/io-error.js";
import { syncFolder } from "../common/sync-folder.js";
import { jsonTextOf } from "./exact-json.js";
import { RawRecord } from "./raw-record.js";
import type { SinkRow } from "./types.js";

export interface DeadLetterFile extends AsyncDisposable {
  /** Resolves once the letters are on disk. Pass it as the batcher's `deadLetter`. */
  readonly write: (letters: readonly DeadLetter<SinkRow>[]) => Promise<void>;
  close(): Promise<void>;
}

const LF = 0x0a;

/** Appends invalid rows to a file, as JSON Lines of `{ time, origin, error, data }`. */
export async function openDeadLetterFile(path: string): Promise<DeadLetterFile> {
  const file = await open(path, "a+", 0o600).catch((cause: unknown) => Promise.reject(ioError("open", path, cause)));
  // The folder of a device, such as /dev/stdout, cannot be synced and need not be.
  await syncFolder(dirname(path)).catch(() => {});
  let lastWrite: Promise<unknown> = Promise.resolve();
  const write = (letters: readonly DeadLetter<SinkRow>[]): Promise<void> => {
    const writing = lastWrite.then(() => append(file, letters.map(formatLetter).join("")));
    lastWrite = writing.catch(() => {});
    return writing.catch((cause: unknown) => Promise.reject(ioError("write", path, cause)));
  };
  const close = (): Promise<void> => lastWrite.then(() => file.close());
  return { write, close, [Symbol.asyncDispose]: close };
}

async function append(file: FileHandle, text: string): Promise<void> {
  const stats = await file.stat();
  // A crash or a full disk may have left half a line, which must not swallow the next letter.
  const lastByte = Buffer.of(LF);
  if (stats.size > 0) await file.read(lastByte, 0, 1, stats.size - 1);
  await file.appendFile(lastByte[0] === LF ? text : `\n${text}`);
  if (stats.isFile()) await file.datasync();
}

function formatLetter({ data, error }: DeadLetter<SinkRow>): string {
  const origin = data instanceof RawRecord ? data.origin : undefined;
  return `${JSON.stringify({ time: new Date(), origin, error: error.message, ...contentOf(data) })}\n`;
}

function contentOf(row: SinkRow): { data: string } | { base64: string } {
  if (!(row instanceof RawRecord)) return { data: jsonTextOf(row) };
  const bytes = Buffer.from(row.bytes);
  return isUtf8(bytes) ? { data: bytes.toString() } : { base64: bytes.toString("base64") };
}
