// The files that a part names: whether a worker may touch them, and whether it sees what the caller sees.
import { lstat, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";
import { invalidOption, MillraceError } from "../../common/errors.js";
import { ioError } from "../../common/io-error.js";
import { InputFile } from "../../io/input/input-file.js";

/** By path, each as JSON. */
export type FileVersions = Record<string, string>;

/** The fields in which millrace's own tasks are given files and folders. */
const PATH_FIELDS = ["path", "folder", "rejectsFolder"];

/** Every object inside a value, once. */
function objectsIn(value: unknown): Set<Record<string, unknown>> {
  const found = new Set<Record<string, unknown>>();
  const add = (inner: unknown): void => {
    if (typeof inner === "object" && inner !== null && !ArrayBuffer.isView(inner)) found.add(inner as never);
  };
  add(value);
  for (const object of found) {
    const isCollection = Array.isArray(object) || object instanceof Map || object instanceof Set;
    for (const inner of isCollection ? object : Object.values(object)) add(inner);
  }
  return found;
}

/** The files of the planned inputs in a value, which is how `splitFile` and the group-by name them. */
export function inputsIn(value: unknown): string[] {
  const paths = new Set<string>();
  for (const { path, dialect, fields } of objectsIn(value)) {
    if (path !== undefined && dialect !== undefined && Array.isArray(fields)) paths.add(path as string);
  }
  return [...paths];
}

/** Every file and folder in a part or setup of one of millrace's own tasks. */
export function pathsIn(value: unknown): string[] {
  const paths = [...objectsIn(value)].flatMap((object) => PATH_FIELDS.map((field) => object[field]));
  return [...new Set(paths)].filter((path) => path !== undefined) as string[];
}

export async function versionOf(path: string): Promise<string> {
  return JSON.stringify(InputFile.use({ name: path, path, version: undefined }, (file) => file.identify()).version);
}

export async function checkVersions(paths: string[], expected: FileVersions): Promise<void> {
  for (const path of paths) new InputFile({ name: path, path, version: JSON.parse(expected[path]) }).close();
}

export async function resolveFolder(folder: string): Promise<string> {
  const real = await realpath(folder).catch((cause) => Promise.reject(ioError("use the folder", folder, cause)));
  if (!(await stat(real)).isDirectory()) throw invalidOption(`--folder takes a folder, and ${folder} is not one`);
  return real;
}

/** `folders` have their links resolved. */
export async function checkBelow(folders: string[], paths: string[]): Promise<void> {
  for (const file of paths) {
    const real = typeof file === "string" && isAbsolute(file) ? await resolveLinks(file) : undefined;
    if (real !== undefined && folders.some((folder) => isBelow(folder, real))) continue;
    const message = `${file} is outside its folders (${folders.join(", ")}): start it with another --folder`;
    throw new MillraceError("FORBIDDEN", message, { position: { file } });
  }
}

function isBelow(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** Where a path leads, or would once it was made; undefined if that cannot be known, as for a broken link. */
async function resolveLinks(path: string): Promise<string | undefined> {
  try {
    return await realpath(path);
  } catch {
    const [parent, name] = [dirname(path), basename(path)];
    const entry = await lstat(path).catch(() => undefined);
    // Another worker may have made it just now.
    if (entry) return realpath(path).catch(() => undefined);
    const realParent = parent === path || name === ".." ? undefined : await resolveLinks(parent);
    return realParent && join(realParent, name);
  }
}
