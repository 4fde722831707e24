import { createWriteStream } from "node:fs";
import { open, realpath, rename, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Writable } from "node:stream";
import { finished, pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { invalidOption } from "../common/errors.js";
import { ioError } from "../common/io-error.js";
import { temporary, uniqueName } from "../common/temporary.js";

/** A path, which is compressed if it ends in `.gz`, or a stream, which is left open. */
export type Output = string | URL | Writable;

/** Resolves once the bytes are taken. */
export type Write = (bytes: Uint8Array | string) => Promise<void>;

export function pathOf(output: Output): string | undefined {
  return output instanceof URL ? fileURLToPath(output) : typeof output === "string" ? output : undefined;
}

/** A file is written beside its target and renamed when `produce` has succeeded, so that it is whole or absent. */
export async function writeOutput<Result>(output: Output, produce: (write: Write) => Promise<Result>): Promise<Result> {
  const name = pathOf(output);
  if (name === undefined) {
    if (typeof (output as Writable)?.write !== "function") throw invalidOption("output is a path or a writable stream");
    return writeStream(output as Writable, "the output", produce);
  }
  const failed = (cause: unknown): Promise<never> => Promise.reject(ioError("write", name, cause));
  const target = await realpath(name).catch(() => name);
  const existing = await stat(target).catch(() => undefined);
  // A device or a pipe cannot be replaced.
  if (existing && !existing.isFile()) return writeFile(target, name, { flags: "w", flush: false }, produce);

  const draft = join(dirname(target), `.${basename(target).slice(0, 100)}.${uniqueName()}.tmp`);
  const removeDraft = temporary(draft);
  try {
    const file = await open(draft, "wx", existing?.mode).catch(failed);
    // The mode given to `open` passed through the umask.
    await Promise.resolve(existing && file.chmod(existing.mode)).finally(() => file.close());
    // A crash must not leave an empty file in place of the old one, which may have been the input.
    const result = await writeFile(draft, name, { flags: "r+", flush: existing !== undefined }, produce);
    await rename(draft, target).catch(failed);
    return result;
  } finally {
    removeDraft();
  }
}

async function writeFile<Result>(
  path: string,
  name: string,
  options: { flags: string; flush: boolean },
  produce: (write: Write) => Promise<Result>,
): Promise<Result> {
  const file = createWriteStream(path, options);
  const gzip = name.endsWith(".gz") ? (await import("node:zlib")).createGzip() : undefined;
  const closed = (gzip ? pipeline(gzip, file) : finished(file)).catch((cause) =>
    Promise.reject(ioError("write", name, cause)),
  );
  const front = gzip ?? file;
  try {
    const written = writeStream(front, name, produce).then((result) => {
      front.end();
      return result;
    });
    return (await Promise.all([written, closed]))[0];
  } finally {
    front.destroy();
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
  const result = await produce(
    (bytes) =>
      new Promise((resolve, reject) => {
        if (bytes.length === 0) resolve();
        else stream.write(bytes, (cause) => (cause ? reject(ioError("write", name, cause)) : resolve()));
      }),
  );
  stream.off("error", ignore);
  return result;
}
