import { basename, dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { createGzip } from "node:zlib";
import { invalidOption } from "../common/errors.js";
import { appendFile, close, fchmod, fsync, open, realpath, rename, stat } from "../common/files.js";
import { ioError } from "../common/io-error.js";
import { temporary, uniqueName } from "../common/temporary.js";

const COMPRESSED_CHUNK_BYTES = 256 * 2 ** 10;

/** A path, which is compressed if it ends in `.gz`, or a stream, which is left open. */
export type Output = string | URL | Writable;

/** The bytes may be overwritten once this resolves. */
export type Write = (bytes: Uint8Array | string) => Promise<void>;

export function pathOf(output: Output): string | undefined {
  return output instanceof URL ? fileURLToPath(output) : typeof output === "string" ? output : undefined;
}

/** A file is written beside its target and renamed when `produce` has succeeded, so that it is whole or absent. */
export async function writeOutput<Result>(output: Output, produce: (write: Write) => Promise<Result>): Promise<Result> {
  const name = pathOf(output);
  if (name === undefined) {
    if (typeof (output as Writable)?.write !== "function") throw invalidOption("output is a path or a writable stream");
    // A stream of the caller's may keep the bytes that it is given.
    const copying = (write: Write): Promise<Result> => produce((bytes) => write(Buffer.from(bytes)));
    return writeStream(output as Writable, "the output", output === process.stdout ? produce : copying);
  }
  const failed = (cause: unknown): Promise<never> => Promise.reject(ioError("write", name, cause));
  const target = await realpath(name).catch(() => name);
  const existing = await stat(target).catch(() => undefined);
  // A device or a pipe cannot be replaced.
  if (existing && !existing.isFile()) return writeFile(await open(target, "w").catch(failed), name, produce);

  const draft = join(dirname(target), `.${basename(target).slice(0, 100)}.${uniqueName()}.tmp`);
  const removeDraft = temporary(draft);
  try {
    const file = await open(draft, "wx", existing?.mode).catch(failed);
    const result = await writeFile(file, name, produce, async () => {
      if (!existing) return;
      // The mode given to `open` passed through the umask.
      await fchmod(file, existing.mode);
      // A crash must not leave an empty file in place of the old one, which may have been the input.
      await fsync(file);
    });
    await rename(draft, target).catch(failed);
    return result;
  } finally {
    removeDraft();
  }
}

/** Closes the file, however it ends. */
async function writeFile<Result>(
  file: number,
  name: string,
  produce: (write: Write) => Promise<Result>,
  finish?: () => Promise<void>,
): Promise<Result> {
  const failed = (cause: unknown): Promise<never> => Promise.reject(ioError("write", name, cause));
  let written = Promise.resolve();
  const write: Write = (bytes) => {
    written = written.then(() => appendFile(file, bytes).catch(failed));
    return written;
  };
  let result: Result;
  try {
    result = await (name.endsWith(".gz") ? writeCompressed(write, name, produce) : produce(write));
    await written;
    await finish?.().catch(failed);
  } catch (error) {
    // A write may still be under way, and nothing may follow it to a descriptor that is reused.
    const closeFile = (): Promise<void> => close(file).catch(() => {});
    written.then(closeFile, closeFile);
    written = Promise.reject(error);
    written.catch(() => {});
    throw error;
  }
  await close(file).catch(failed);
  return result;
}

async function writeCompressed<Result>(
  write: Write,
  name: string,
  produce: (write: Write) => Promise<Result>,
): Promise<Result> {
  const gzip = createGzip({ chunkSize: COMPRESSED_CHUNK_BYTES });
  const drain = async (): Promise<void> => {
    for await (const bytes of gzip) await write(bytes);
  };
  try {
    const produced = writeStream(gzip, name, produce).then((result) => {
      gzip.end();
      return result;
    });
    return (await Promise.all([produced, drain()]))[0];
  } finally {
    gzip.destroy();
  }
}

async function writeStream<Result>(
  stream: Writable,
  name: string,
  produce: (write: Write) => Promise<Result>,
): Promise<Result> {
  // The write's callback has the error; without a listener it would also be thrown.
  const ignore = (): void => {};
  stream.on("error", ignore);
  // A stream that is destroyed may never call back.
  const waiting = new Set<(cause?: unknown) => void>();
  const onClose = (): void => {
    for (const settle of waiting) settle(stream.errored ?? new Error("it was closed"));
  };
  stream.on("close", onClose);
  const write: Write = (bytes) =>
    new Promise((resolve, reject) => {
      if (bytes.length === 0) return resolve();
      const settle = (cause?: unknown): void => {
        waiting.delete(settle);
        if (cause) reject(ioError("write", name, cause));
        else resolve();
      };
      waiting.add(settle);
      stream.write(bytes, settle);
    });
  const result = await produce(write).finally(() => stream.off("close", onClose));
  stream.off("error", ignore);
  return result;
}
