// Opening a database's folder, which is changed only once it is known to open.
import { realpath } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { MillraceError, throwIfAborted } from "../common/errors.js";
import { Binding, type BindingOptions, loadPackage } from "./binding.js";
import { checkFiles } from "./check-files.js";
import { createFolder, isLogFile, listFolder } from "./files.js";
import { damagedError, inUseError } from "./folder-errors.js";
import { STATE_FILE } from "./state-file.js";
import { WritableFolder } from "./writable-folder.js";
import { lockFolder } from "./writer-lock.js";

export const DEFAULT_FAMILY = "default";

/** RocksDB writes these only after CURRENT. */
const LATER_FILE = /^(\d+\.(log|sst)|OPTIONS-\d+)$/;
const OPEN_ATTEMPTS = 100;

export interface ReadOnlyOptions extends Omit<BindingOptions, "readOnly"> {
  signal: AbortSignal | undefined;
}

interface WritableOptions extends ReadOnlyOptions {
  create: boolean;
  /** Reads what the caller needs to start, while the folder is still unchanged. */
  check?(binding: Binding): Promise<unknown>;
}

export async function openReadOnly(path: string, { signal, ...options }: ReadOnlyOptions): Promise<Binding> {
  throwIfAborted(signal);
  if (!(await hasDatabase(path))) throw notFoundError(`there is no database at ${path}`, path);
  const folder = await realpath(path);
  const families = await besideWriter(folder, signal, (files) => checkFiles(folder, files, options.salvage));
  const absent = options.families.find((name) => name !== DEFAULT_FAMILY && !families.includes(name));
  if (absent !== undefined) throw notFoundError(`${path} has no column family "${absent}"`, path);

  return besideWriter(folder, signal, async (files) => {
    const binding = await Binding.open(folder, { ...options, families, readOnly: true });
    // RocksDB passes over a log that vanishes, with the writes in it. So an opening counts only if none did.
    const after = new Set(await listFolder(folder));
    if (files.every((name) => !isLogFile(name) || after.has(name))) return binding;
    await binding.close();
    throw replacedError(folder);
  });
}

export async function openWritable(
  path: string,
  { create, check, signal, ...options }: WritableOptions,
): Promise<WritableFolder> {
  throwIfAborted(signal);
  if (!(await hasDatabase(path))) {
    if (!create) throw notFoundError(`there is no database at ${path}`, path);
    await loadPackage();
    await createFolder(path);
  }
  // Within one process, RocksDB notices a second writer only if the path is spelled the same.
  const folder = await realpath(path);
  const unlock = await lockFolder(folder);
  try {
    const families = new Set<string>();
    if (await hasDatabase(folder)) {
      // RocksDB changes the folder even when it then fails to open it for writing.
      const trial = await openReadOnly(folder, { ...options, families: [], signal });
      for (const name of trial.families.keys()) families.add(name);
      await Promise.resolve(check?.(trial)).finally(() => trial.close());
    }
    for (const name of options.families) families.add(name);
    families.delete(DEFAULT_FAMILY);
    const binding = await Binding.open(folder, { ...options, families: [...families], readOnly: false });
    return await WritableFolder.start(binding, unlock);
  } catch (error) {
    await unlock();
    throw error;
  }
}

async function hasDatabase(path: string): Promise<boolean> {
  const files = await listFolder(path);
  if (files.includes("CURRENT")) return true;
  // RocksDB would start afresh here, and delete them.
  if (files.some((name) => LATER_FILE.test(name) || name === STATE_FILE)) {
    throw damagedError(path, "it has a database's files, but no CURRENT file");
  }
  return false;
}

/** A writer may replace files just as they are being read. So a failure counts only if no file came or went meanwhile. */
async function besideWriter<Result>(
  folder: string,
  signal: AbortSignal | undefined,
  read: (files: string[]) => Promise<Result>,
): Promise<Result> {
  for (let attempt = 0; attempt < OPEN_ATTEMPTS; attempt++) {
    const files = await listFolder(folder);
    try {
      return await read(files);
    } catch (error) {
      if (String(await listFolder(folder)) === String(files)) throw error;
    }
    await sleep(attempt);
    throwIfAborted(signal);
  }
  throw replacedError(folder);
}

function replacedError(folder: string): MillraceError {
  return inUseError(folder, "its writer replaces files faster than they can be read");
}

function notFoundError(message: string, path: string): MillraceError {
  return new MillraceError("NOT_FOUND", message, { position: { file: path } });
}
