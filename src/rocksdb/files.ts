// The files in a database's folder: their names, and reading and writing the small ones.
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { invalidOption, type MillraceError } from "../common/errors.js";
import { ioError } from "../common/io-error.js";
import { syncFolder } from "../common/sync-folder.js";
import { uniqueName } from "../common/temporary.js";
import { damagedError } from "./folder-errors.js";

export function checkPath(path: string): void {
  if (typeof path !== "string" || path === "") throw invalidOption("the path must be the name of a folder");
}

/** The names in a folder; none if it does not exist. */
export async function listFolder(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw ioError("open", folder, cause);
  }
}

export async function createFolder(path: string): Promise<void> {
  const folder = resolve(path);
  try {
    const first = await mkdir(folder, { recursive: true });
    for (let made = folder; first && made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
  } catch (cause) {
    throw ioError("create", path, cause);
  }
}

export function isLogFile(name: string): boolean {
  return /^\d+\.log$/.test(name);
}

export function isOptionsFile(name: string): boolean {
  return /^OPTIONS-\d+$/.test(name);
}

/** RocksDB numbers its files of all kinds from one counter. */
export function numberOf(name: string): number {
  return Number(/\d+/.exec(name)?.[0]);
}

export function oldestFirst(names: string[]): string[] {
  return names.toSorted((a, b) => numberOf(a) - numberOf(b));
}

/** Reads a file that the database must have. */
export function readText(folder: string, name: string): Promise<string> {
  return readFile(join(folder, name), "utf8").catch((cause) => Promise.reject(fileError(folder, name, cause)));
}

export function fileError(folder: string, name: string, cause: unknown): MillraceError {
  const isMissing = (cause as NodeJS.ErrnoException).code === "ENOENT";
  return isMissing ? damagedError(folder, `${name} is missing`, cause) : ioError("read", join(folder, name), cause);
}

/** After a crash the file is whole: the old one or the new. With `sync`, it is after a power cut too. */
export async function replaceFile(folder: string, name: string, text: string, { sync = true } = {}): Promise<void> {
  const draft = join(folder, `.${uniqueName()}`);
  try {
    await writeFile(draft, text, { flush: sync });
    await rename(draft, join(folder, name));
    if (sync) await syncFolder(folder);
  } catch (cause) {
    await rm(draft, { force: true });
    throw ioError("write to", folder, cause);
  }
}
