// What the files in a database's folder tell, and the opening that depends on it.
import { mkdir, readdir, readFile, realpath } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { invalidOption, MillraceError, throwIfAborted } from "../common/errors.js";
import { ioError } from "../common/io-error.js";
import { syncFolder } from "../common/sync-folder.js";
import { Binding, type BindingOptions } from "./binding.js";
import { checkLog } from "./check-log.js";

export const DEFAULT_FAMILY = "default";

const LOG_FILE = /^\d+\.log$/;
const DATA_FILE = /^\d+\.(log|sst)$/;
const OPEN_ATTEMPTS = 100;

interface FolderOptions extends BindingOptions {
  create: boolean;
  signal: AbortSignal | undefined;
}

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

export function isLogFile(name: string): boolean {
  return LOG_FILE.test(name);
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

export async function openFolder(path: string, { create, signal, ...options }: FolderOptions): Promise<Binding> {
  throwIfAborted(signal);
  const files = await listFolder(path);
  if (!files.includes("CURRENT")) {
    const position = { file: path };
    // RocksDB would start afresh here, and delete them.
    if (files.some((name) => DATA_FILE.test(name))) {
      throw new MillraceError("DAMAGED", `cannot open ${path}: it has data files, but no CURRENT file`, { position });
    }
    if (options.readOnly || !create)
      throw new MillraceError("NOT_FOUND", `there is no database at ${path}`, { position });
    await createFolder(path);
  }
  // Within one process, RocksDB notices a second writer only if the path is spelled the same.
  const folder = await realpath(path);
  if (!options.salvage) for (const name of files.filter(isLogFile)) await checkLog(join(path, name));
  const existing = await familiesIn(folder, files);
  const absent = options.families.find((name) => name !== DEFAULT_FAMILY && !existing.includes(name));
  if (options.readOnly && absent !== undefined) {
    throw new MillraceError("NOT_FOUND", `${path} has no column family "${absent}"`, { position: { file: path } });
  }
  options.families = [...new Set([...existing, ...options.families])].filter((name) => name !== DEFAULT_FAMILY);
  return options.readOnly ? openBesideWriter(folder, options, signal) : Binding.open(folder, options);
}

/** RocksDB wants every family named on opening, and the binding cannot list them. The newest OPTIONS file does. */
async function familiesIn(folder: string, files: string[]): Promise<string[]> {
  const newest = files
    .filter((name) => /^OPTIONS-\d+$/.test(name))
    .sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
    .at(-1);
  if (!newest) return [];
  const file = join(folder, newest);
  const text = await readFile(file, "utf8").catch((cause) => Promise.reject(ioError("read", file, cause)));
  return Array.from(text.matchAll(/^\[CFOptions "(.*)"\]\r?$/gm), ([, name]) => name.replace(/\\(.)/g, "$1"));
}

/**
 * A writer may delete a file just as it is being opened. For a table that is an error, but a log that vanishes is passed
 * over in silence with the writes in it. So an opening counts only if no log went while it lasted.
 */
async function openBesideWriter(folder: string, options: BindingOptions, signal?: AbortSignal): Promise<Binding> {
  for (let attempt = 0; attempt < OPEN_ATTEMPTS; attempt++) {
    const before = await listFolder(folder);
    const [opening] = await Promise.allSettled([Binding.open(folder, options)]);
    const after = new Set(await listFolder(folder));
    const gone = before.filter((name) => !after.has(name));
    if (opening.status === "rejected") {
      if (gone.length === 0) throw opening.reason;
    } else if (gone.some(isLogFile)) await opening.value.close();
    else return opening.value;
    await sleep(attempt);
    throwIfAborted(signal);
  }
  throw new MillraceError("IN_USE", `cannot open ${folder}: its writer replaces files faster than they can be read`, {
    position: { file: folder },
  });
}
