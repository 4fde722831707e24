// What the races between whole processes share.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { createReadStream, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

/** Generated inputs are kept here between runs. */
export const DATA = process.env.BENCH_DATA ?? join(tmpdir(), "millrace-bench");
export const CLI = fileURLToPath(new URL("../../dist/cli.cjs", import.meta.url));
const SEED = process.env.BENCH_SEED ?? "1";
const INPUTS = join(DATA, `seed-${SEED}`);
mkdirSync(INPUTS, { recursive: true });
// Where a machine sets this, every Node process first spends tens of milliseconds on certificates that none of these use.
delete process.env.NODE_EXTRA_CA_CERTS;

export function node(...args: string[]): void {
  execFileSync(process.execPath, args, { stdio: ["ignore", "inherit", "inherit"] });
}

export function shell(script: string, ...args: string[]): void {
  execFileSync("sh", ["-c", script, "sh", ...args], {
    stdio: ["ignore", "inherit", "inherit"],
    env: { ...process.env, LC_ALL: "C" },
  });
}

/** Compiles one of the scripts beside this file ahead of time, so that no process pays for TypeScript. */
export function compiled(name: string): string {
  const outfile = fileURLToPath(new URL(`../node_modules/.cache/${name}.mjs`, import.meta.url));
  buildSync({ entryPoints: [fileURLToPath(new URL(`${name}.ts`, import.meta.url))], outfile, format: "esm" });
  return outfile;
}

/** Makes the file unless it is there, and reads it once. */
export function prepared(name: string, make: (path: string) => void): string {
  const path = madeOnce(name, make);
  shell('cat "$1" >/dev/null', path);
  return path;
}

/** Fills the folder unless it is there, reads its files once, and returns their paths. */
export function preparedFolder(name: string, fill: (folder: string) => void): string[] {
  const folder = madeOnce(name, (path) => {
    mkdirSync(path);
    fill(path);
  });
  shell('cat "$1"/* >/dev/null', folder);
  return readdirSync(folder).map((file) => join(folder, file));
}

/** An input gets its name only when it is whole, so that a stopped run leaves no short one for the next. */
function madeOnce(name: string, make: (path: string) => void): string {
  const [path, unfinished] = [join(INPUTS, name), join(INPUTS, `unfinished-${name}`)];
  if (existsSync(path)) return path;
  rmSync(unfinished, { recursive: true, force: true });
  make(unfinished);
  renameSync(unfinished, path);
  // Otherwise the first contender would share the machine with the writing of its input.
  shell("sync");
  return path;
}

export function generated(workload: string, rows: number, extension: string): string {
  return prepared(`${workload}-${rows}.${extension}`, (path) =>
    node(CLI, "generate", workload, "--rows", String(rows), "--seed", SEED, "-o", path),
  );
}

/** One timeline, dealt out line by line at random. */
export function logs(lines: number, count: number): string[] {
  const deal = `awk -v n=${count} -v to="$2" '{ print > (to "/" int(1000 + rand() * n) ".log") }' "$1"`;
  return preparedFolder(`logs-${lines}-in-${count}`, (folder) => shell(deal, generated("logs", lines, "log"), folder));
}

export async function hashOf(path: string): Promise<string> {
  const hash = createHash("sha1");
  for await (const piece of createReadStream(path)) hash.update(piece);
  return hash.digest("hex");
}

/** Runs a command under GNU time, and returns its peak memory in MiB. */
export function peakMiB(...args: string[]): number {
  const report = execFileSync("sh", ["-c", 'env time -f %M "$@" 2>&1 >/dev/null', "sh", process.execPath, ...args], {
    encoding: "utf8",
  });
  return Math.round(Number(report.trim().split("\n").at(-1)) / 1024);
}
