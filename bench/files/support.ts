// What the races between whole processes share.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { createReadStream, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import { buildSync } from "esbuild";

/** Generated inputs are kept here between runs. */
export const DATA = process.env.BENCH_DATA ?? join(tmpdir(), "millrace-bench");
export const CLI = fileURLToPath(new URL("../../dist/cli.cjs", import.meta.url));
mkdirSync(DATA, { recursive: true });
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

/** Makes the file unless it is there, and brings it into the page cache. */
export function prepared(name: string, make: (path: string) => void): string {
  const path = join(DATA, name);
  if (!existsSync(path)) {
    make(path);
    // On some virtual machines, pages that were written are slower to read than pages that came from disk.
    shell('sync; dd if="$1" iflag=nocache count=0 2>/dev/null', path);
  }
  shell('cat "$1" >/dev/null', path);
  return path;
}

export function generated(workload: string, rows: number, extension: string, seed = 1): string {
  return prepared(`${workload}-${rows}-${seed}.${extension}`, (path) =>
    node(CLI, "generate", workload, "--rows", String(rows), "--seed", String(seed), "-o", path),
  );
}

/** One timeline, dealt out line by line at random. */
export function logs(lines: number, count: number): string[] {
  const folder = join(DATA, `logs-${lines}-in-${count}`);
  if (mkdirSync(folder, { recursive: true })) {
    const deal = `awk -v n=${count} -v to="$2" '{ print > (to "/" int(1000 + rand() * n) ".log") }' "$1"`;
    shell(deal, generated("logs", lines, "log"), folder);
    shell('sync; for file in "$1"/*; do dd if="$file" iflag=nocache count=0 2>/dev/null; done', folder);
  }
  shell('cat "$1"/* >/dev/null', folder);
  return readdirSync(folder).map((name) => join(folder, name));
}

export async function hashOf(path: string): Promise<string> {
  const hash = createHash("sha1");
  for await (const piece of createReadStream(path)) hash.update(piece);
  return hash.digest("hex");
}

/** Whether two CSV files hold the same rows below their headers, with numbers equal but for the peers' rounding. */
export function sameRows(one: string, other: string): boolean {
  const [ours, theirs] = [one, other].map((path) => readFileSync(path, "utf8").split("\n").slice(1));
  const agree = (a: string, b: string): boolean =>
    a === b || Math.abs(Number(a) - Number(b)) <= 1e-9 * (Math.abs(Number(a)) + 1);
  const sameCells = (a: string[], b: string[]): boolean =>
    a.length === b.length && a.every((cell, place) => agree(cell, b[place]));
  return (
    ours.length > 1 &&
    ours.length === theirs.length &&
    ours.every((line, place) => line === theirs[place] || sameCells(parse(line)[0], parse(theirs[place])[0]))
  );
}

/** Runs a command under GNU time, and returns its peak memory in MiB. */
export function peakMiB(...args: string[]): number {
  const report = execFileSync("sh", ["-c", 'env time -f %M "$@" 2>&1 >/dev/null', "sh", process.execPath, ...args], {
    encoding: "utf8",
  });
  return Math.round(Number(report.trim().split("\n").at(-1)) / 1024);
}
