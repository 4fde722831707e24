import { fstatSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { invalidOption } from "../../common/errors.js";
import { appendFile, close, fchmod, fsync, ftruncate, open, rename } from "../../common/files.js";
import { ioError } from "../../common/io-error.js";
import { checkCompression, isGzipName } from "../../common/output-name.js";
import { temporary, uniqueName } from "../../common/temporary.js";
import { untilAborted } from "../../common/until-aborted.js";
import { checkWritable, keepOwner, OWNER_ONLY } from "./permissions.js";
import { findTarget } from "./target.js";

/** A path, which is compressed if it ends in `.gz`, or a stream, which is left open. */
export type Output = string | URL | Writable;

/** The bytes may be overwritten once this resolves. */
export interface Write {
  (bytes: Uint8Array | string): Promise<void>;
  /** Set for a file that nobody sees until it is whole. It takes back all that was written. */
  rewind?(): Promise<void>;
}

type Produce<Result> = (write: Write) => Promise<Result>;

export function pathOf(output: Output): string | undefined {
  if (!(output instanceof URL)) return typeof output === "string" ? output : undefined;
  if (output.protocol !== "file:") throw invalidOption(`an output's URL starts with file:, and ${output} does not`);
  return fileURLToPath(output);
}

export function isTerminal(output: Output): boolean {
  return (output as { isTTY?: boolean })?.isTTY === true;
}

/**
 * A file is whole or absent, and gets no permission that `widestMode` lacks. A stream, a descriptor or a device gets the
 * bytes as they come, after whatever it already holds.
 */
export async function writeOutput<Result>(
  output: Output,
  produce: Produce<Result>,
  { signal, widestMode = 0o7777 }: { signal?: AbortSignal; widestMode?: number } = {},
): Promise<Result> {
  const name = pathOf(output);
  if (name === undefined) return writeGivenStream(output as Writable, produce);
  checkCompression(name);
  const gzip = isGzipName(name) ? await import("./write-gzip.js") : undefined;
  const encoded: Produce<Result> = gzip ? (write) => gzip.writeGzip(write, produce) : produce;
  const target = await findTarget(name).catch(failureOf(name));
  if (target.kind === "file") return replaceFile(target, name, encoded, widestMode);
  if (target.kind === "descriptor") {
    const { descriptor, stats } = target;
    // Node may have made these two non-blocking, and only their streams wait for a slow reader.
    if (!stats.isFile() && (descriptor === 1 || descriptor === 2))
      return writeStream(descriptor === 1 ? process.stdout : process.stderr, name, encoded);
    // A file that was opened again would have an offset of its own, and a socket cannot be opened again.
    if (stats.isFile() || stats.isSocket()) return writeFile(descriptor, name, encoded);
  }
  // Opening a named pipe waits for its reader.
  const opening = open(name, "a").catch(failureOf(name));
  const file = await untilAborted(opening, signal).catch((error) => {
    opening.then(close).catch(() => {});
    throw error;
  });
  return writeFile(file, name, encoded, close);
}

function failureOf(name: string): (cause: unknown) => Promise<never> {
  return (cause) => Promise.reject(ioError("write", name, cause));
}

function writeGivenStream<Result>(stream: Writable, produce: Produce<Result>): Promise<Result> {
  const name = "the output";
  if (typeof stream?.write !== "function") throw invalidOption("output is a path or a writable stream");
  // A stream of the caller's may keep the bytes that it is given.
  if (stream !== process.stdout)
    return writeStream(stream, name, (write) => produce((bytes) => write(Buffer.from(bytes))));
  // Node's own stream takes a short write to a file, as on a full disk, for a whole one.
  const { fd } = process.stdout;
  return fd !== undefined && fstatSync(fd).isFile() ? writeFile(fd, name, produce) : writeStream(stream, name, produce);
}

/** Writes beside the target, and renames when `produce` has succeeded. */
async function replaceFile<Result>(
  { path, stats: existing }: { path: string; stats: Stats | undefined },
  name: string,
  produce: Produce<Result>,
  widestMode: number,
): Promise<Result> {
  const failed = failureOf(name);
  if (existing) await checkWritable(name, existing).catch(failed);
  const draft = join(dirname(path), `.${basename(path).slice(0, 100)}.${uniqueName()}.tmp`);
  const removeDraft = temporary(draft);
  try {
    const file = await open(draft, "ax", existing ? OWNER_ONLY : 0o666 & widestMode).catch(failed);
    const rewinding = (write: Write): Promise<Result> =>
      produce(Object.assign(write, { rewind: () => write("").then(() => ftruncate(file, 0).catch(failed)) }));
    const inPlaceOf = async (old: Stats, write: Write): Promise<Result> => {
      await keepOwner(file, name, old).catch(failed);
      const result = await rewinding(write);
      await fchmod(file, old.mode & widestMode).catch(failed);
      // A crash must not leave an empty file in place of the old one, which may have been the input.
      await fsync(file).catch(failed);
      return result;
    };
    const result = await writeFile(file, name, existing ? (write) => inPlaceOf(existing, write) : rewinding, close);
    await rename(draft, path).catch(failed);
    return result;
  } finally {
    removeDraft();
  }
}

/** Calls `release` after the last write, however it ends. */
async function writeFile<Result>(
  file: number,
  name: string,
  produce: Produce<Result>,
  release: (file: number) => Promise<void> = async () => {},
): Promise<Result> {
  const failed = failureOf(name);
  let written = Promise.resolve();
  const write: Write = (bytes) => {
    written = written.then(() => appendFile(file, bytes).catch(failed));
    return written;
  };
  let result: Result;
  try {
    result = await produce(write);
    await written;
  } catch (error) {
    // A write may still be under way, and nothing may follow it to a descriptor that is reused.
    const releaseFile = (): Promise<void> => release(file).catch(() => {});
    written.then(releaseFile, releaseFile);
    written = Promise.reject(error);
    written.catch(() => {});
    throw error;
  }
  await release(file).catch(failed);
  return result;
}

async function writeStream<Result>(stream: Writable, name: string, produce: Produce<Result>): Promise<Result> {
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
