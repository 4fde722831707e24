import { existsSync, lstat, readdir, realpath, stat } from "node:fs";
import { join, relative, sep } from "node:path";
import type { GlobOptions } from "tinyglobby";
import { MillraceError } from "../../common/errors.js";
import { ioError } from "../../common/io-error.js";

const WILDCARD = /[*?[{]/;
/** The glob library gives these a meaning, which a shell does not. */
const PLAIN_CHARACTERS = /(?<!\\)[()|]|^!/g;
const NAMES_HIDDEN_FILES = /(^|[/{,[])\\?\./;

/** The files that a pattern matches, in name order. A path that exists is no pattern. */
export async function expandGlob(pattern: string): Promise<string[]> {
  if (!WILDCARD.test(pattern) || existsSync(pattern)) return [pattern];
  const { glob } = await import("tinyglobby");
  const { folder, rest } = splitPattern(pattern);
  const failures: NodeJS.ErrnoException[] = [];
  const paths = await glob(rest.replace(PLAIN_CHARACTERS, "\\$&"), {
    cwd: folder,
    expandDirectories: false,
    // A folder that can hold no match is not opened, so it need not be readable.
    deep: rest.includes("**") ? undefined : rest.split("/").length - 1,
    ignore: NAMES_HIDDEN_FILES.test(rest) ? [] : ["**/.*"],
    fs: reportingFileSystem(failures),
  });
  const [failure] = failures.sort((a, b) => (String(a.path) < String(b.path) ? -1 : 1));
  if (failure) throw ioError("read the folder", join(folder, relative(folder, failure.path as string)), failure);
  if (paths.length === 0) throw new MillraceError("NOT_FOUND", `no file matches ${pattern}`);
  return paths.sort().map((path) => join(folder, path));
}

/** Takes off the leading folders that are plain names, or that exist as they are written. */
function splitPattern(pattern: string): { folder: string; rest: string } {
  const names = pattern.replaceAll(sep, "/").split("/");
  let folder = "";
  while (
    names.length > 1 &&
    (!/[*?[{\\]/.test(names[0]) || (!/[*?\\]/.test(names[0]) && existsSync(folder + names[0])))
  )
    folder += `${names.shift()}/`;
  return { folder: folder || ".", rest: names.join("/") };
}

/**
 * The library passes over every error, which would leave files out unnoticed. So this notes the folders that cannot be
 * listed, and shows a broken link as a file, which fails when it is opened if the pattern matches it.
 */
function reportingFileSystem(failures: NodeJS.ErrnoException[]): GlobOptions["fs"] {
  type Callback = (error: NodeJS.ErrnoException | null, result?: unknown) => void;
  return {
    readdir: (path: string, options: { withFileTypes: true }, done: Callback) =>
      readdir(path, options, (error, entries) => {
        if (error && error.code !== "ENOENT" && error.code !== "ENOTDIR") failures.push(error);
        done(error, entries);
      }),
    realpath: (path: string, done: Callback) => realpath(path, (error, real) => done(null, error ? path : real)),
    stat: (path: string, done: Callback) =>
      stat(path, (error, stats) => (error ? lstat(path, done) : done(null, stats))),
  } as GlobOptions["fs"];
}
