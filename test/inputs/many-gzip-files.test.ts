import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { aggregate } from "millrace";
import { expect, test, vi } from "vitest";
import { files, poolOf, seeded } from "../sort/support.js";
import { CLI, millrace } from "../support/cli.js";
import { failureOf } from "./support.js";

const ROOMY = ["--memory", "2G"];
const hashOf = (text) => createHash("sha256").update(text).digest("hex");
const pack = (text) => gzipSync(text, { level: 1 });
const cutOff = (text) => pack(text).subarray(0, -20);
const named = (contents) => files(Object.fromEntries(contents.map((content, file) => [`${100 + file}.csv`, content])));

/** Sorted by `n`, with many equal keys in `k`, and records of several lines. */
function table(file, rowCount) {
  const random = seeded(file + 1);
  const rowOf = (_, row) =>
    `${row},key${random(50)},${random(1000)},"file ${file}${random(9) ? " " : "\n"}row ${row}"\n`;
  return `n,k,v,note\n${Array.from({ length: rowCount }, rowOf).join("")}`;
}

const COMMANDS = [
  ["agg", "--by", "k", "--select", "count(), sum(v), first(note), last(note)"],
  ["describe"],
  ["sort", "--by", "k"],
  ["sort", "--by", "k", "--unique"],
  ["rows", "--where", "v < 500"],
  ["merge", "--by", "n:num"],
].map((args) => [args.join(" "), args]);

test.each(COMMANDS)("%s gives for gzip files what it gives for their text", (_, args) => {
  for (const rowCounts of [[60_000, 3, 0, 90_000, 20_000, 40_000], Array(20).fill(2000)]) {
    const texts = rowCounts.map((rowCount, file) => table(file, rowCount));
    const plain = millrace([...args, ...named(texts), "--threads", "1"]);
    expect([plain.status, plain.stderr]).toEqual([0, ""]);
    const mixed = named([...texts.map((text, file) => (file === 4 ? text : pack(text))), ""]);
    for (const threads of ["1", "3"]) {
      const { stdout, stderr } = millrace([...args, ...mixed, "--threads", threads, ...ROOMY]);
      expect([hashOf(stdout), stderr]).toEqual([hashOf(plain.stdout), ""]);
    }
  }
});

test("skipped records are reported and kept in input order", () => {
  const paths = named([0, 1, 2, 3].map((file) => pack(`${table(file, 60_000 >> file)}bad ${file}\n`)));
  const rejects = join(dirname(paths[0]), "rejects.csv");
  const options = ["--on-error", "skip", "--rejects", rejects, "--threads", "3", ...ROOMY];
  expect(millrace(["agg", ...paths, "--select", "sum(v)", ...options]).status).toBe(0);
  expect(readFileSync(rejects, "utf8")).toBe("n,k,v,note\nbad 0\nbad 1\nbad 2\nbad 3\n");
});

test.each(["agg", "describe", "sort", "rows"])("%s reports the error of the earliest file", (command) => {
  const [long, short] = [table(0, 200_000), table(1, 50_000)];
  const args = command === "describe" ? [] : ["--where", "v >= 0"];
  const errorOf = (contents) => {
    const { status, stderr } = millrace([command, ...named(contents), ...args, "--threads", "3", ...ROOMY]);
    expect(status).toBe(1);
    return stderr;
  };
  const [badLong, badShort] = [long, short].map((text) => pack(`${text}1,2,3,4,5\n`));
  const line = long.split("\n").length;
  expect(errorOf([badLong, badShort, cutOff(short)])).toMatch(new RegExp(`100\\.csv\\D+${line}\\b`));
  expect(errorOf([cutOff(long), badShort, cutOff(short)])).toContain("100.csv is a cut-off or damaged gzip file");
  expect(errorOf([pack(long), pack(short), cutOff(short)])).toContain("102.csv is a cut-off or damaged gzip file");
});

test("a merge that unpacks its files first reports the earliest damaged one", () => {
  const damaged = [cutOff(table(0, 300_000)), cutOff(table(1, 50_000))];
  const paths = named([...damaged, ...Array(18).fill(pack(table(2, 10)))]);
  const { status, stderr } = millrace(["merge", ...paths, "--by", "n:num", "--threads", "2", ...ROOMY]);
  expect([status, stderr]).toEqual([1, expect.stringContaining("100.csv is a cut-off or damaged gzip file")]);
});

test.each(COMMANDS)("%s reads 100 gzip files under a limit of 64 descriptors", (_, args) => {
  const paths = named(Array(100).fill(pack(table(0, 100))));
  const command = [process.execPath, CLI, ...args, ...paths, "--threads", "4", ...ROOMY];
  const { status, stderr } = spawnSync("sh", ["-c", 'ulimit -n 64 && exec "$@"', "sh", ...command]);
  expect([status, String(stderr)]).toEqual([0, ""]);
});

function openAmong(paths) {
  const targetOf = (descriptor) => {
    try {
      return [readlinkSync(`/proc/self/fd/${descriptor}`)];
    } catch {
      return [];
    }
  };
  return readdirSync("/proc/self/fd")
    .flatMap(targetOf)
    .filter((path) => paths.includes(path));
}

test.runIf(process.platform === "linux")("several files are open at once, and an abort closes them", async () => {
  const member = pack("a,1\n".repeat(2 ** 20));
  const paths = named(Array(12).fill(Buffer.concat([pack("k,v\n"), ...Array(100).fill(member)])));
  const controller = new AbortController();
  let openCount = 0;
  const onProgress = () => {
    openCount = openAmong(paths).length;
    controller.abort();
  };
  const options = { select: "sum(v)", threads: 2, memory: "2G", signal: controller.signal, onProgress };
  expect((await failureOf(aggregate(paths, options))).code).toBe("ABORTED");
  expect(openCount).toBe(4);
  await vi.waitFor(() => expect(openAmong(paths)).toEqual([]), 10_000);
});

test("a pool that the caller gives reads gzip files side by side too", async () => {
  const texts = [0, 1, 2, 3, 4].map((file) => table(file, 30_000));
  const query = { by: "k", select: "sum(v), first(note), last(note)" };
  const onPool = await aggregate(named(texts.map(pack)), { ...query, executor: poolOf(3), memory: "2G" });
  expect(onPool).toEqual(await aggregate(named(texts), query));
});
