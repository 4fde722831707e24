import { appendFileSync, closeSync, openSync, renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { Writable } from "node:stream";
import { gzipSync } from "node:zlib";
import {
  aggregate,
  describe as describeInputs,
  mergeFileBatches,
  mergeFiles,
  readRecords,
  rowBatches,
  sortFiles,
  splitFile,
} from "millrace";
import { describe, expect, test } from "vitest";
import { sharedCluster } from "../cluster/support.js";
import { REDIS_SERVER } from "../support/redis-server.js";
import { scratchFile } from "../support/scratch.js";
import { failureOf, start } from "./support.js";

const COUNT = 20_000;
const OLD = `k,v\n${"old,1\n".repeat(COUNT)}`;
const NEW = OLD.replaceAll("old", "new");

const CHANGES = {
  deleted: (path) => rmSync(path),
  replaced(path, pack) {
    writeFileSync(`${path}.new`, pack(NEW));
    renameSync(`${path}.new`, path);
  },
  truncated: (path) => truncateSync(path, 100),
  rewritten: (path, pack) => writeFileSync(path, pack(NEW), { flag: "r+" }),
  "rewritten longer": (path, pack) => writeFileSync(path, pack(NEW + NEW.slice(4))),
};

/** A job plans its inputs in order, so a file with a title makes `act` run when those before it have been planned. */
function afterPlanning(path, act, encoding = "utf8") {
  const titled = scratchFile(Buffer.from(`${encoding === "utf8" ? "" : "\ufeff"}A title\nk,v\nz,0\nz,0\n`, encoding));
  return { inputs: [path, titled], onNotice: ({ kind }) => kind === "skipped-title" && act() };
}

async function written(run, inputs, options) {
  const pieces = [];
  const output = new Writable({ write: (bytes, _, done) => done(void pieces.push(bytes)) });
  await run(inputs, { ...options, by: "k", output });
  return Buffer.concat(pieces).toString().trim().split("\n").slice(1);
}

const summed = async (inputs, options) =>
  (await aggregate(inputs, { ...options, by: "k", select: "sum(v) as v" })).map(({ k, v }) => `${k},${v}`);

async function split(inputs, { onNotice }) {
  const records = [];
  for await (const part of splitFile(inputs, { onNotice, columns: "k,v" })(2)) {
    for (const batch of readRecords(part)) records.push(...batch.map(({ k, v }) => `${k},${v}`));
  }
  return records;
}

/** Each gives lines of a key and a number. */
const JOBS = {
  "agg on one thread": (inputs, options) => summed(inputs, { ...options, threads: 1 }),
  "agg on three threads": (inputs, options) => summed(inputs, { ...options, threads: 3, chunkSize: "4K" }),
  "a sort that spills": (inputs, options) => written(sortFiles, inputs, { ...options, memory: "64K" }),
  "merge on one thread": (inputs, options) => written(mergeFiles, inputs, { ...options, threads: 1 }),
  "merge on two threads": (inputs, options) => written(mergeFiles, inputs, { ...options, threads: 2, chunkSize: "4K" }),
  splitFile: split,
};

function totalsOf(lines) {
  const totals = {};
  for (const [key, value] of lines.map((line) => line.split(","))) totals[key] = (totals[key] ?? 0) + Number(value);
  return totals;
}

function testChanges(run) {
  test.each(Object.keys(CHANGES))("fails on an input that is %s", async (change) => {
    for (const pack of [(text) => text, (text) => gzipSync(text, { level: 0 })]) {
      const path = scratchFile(pack(OLD));
      const { inputs, onNotice } = afterPlanning(path, () => CHANGES[change](path, pack));
      const error = await failureOf(run(inputs, { onNotice }));
      expect(error.code).toBe(change === "deleted" ? "NOT_FOUND" : "VERSION_MISMATCH");
      expect(error.message).toContain(path);
    }
  });
}

function testGrowth(run) {
  test.each([
    ["after a line end", "", "p,5\n", {}],
    ["in a number", "p,12", "34\np,5\n", {}],
    ["in a key", "p", "q,1\n", {}],
    ["in quotes, after a line end", '"p\n', 'q",1\n', {}],
    ["just before a line end", "p,12", "\np,5\n", { p: 12 }],
  ])("reads a growing log up to its first size, %s", async (_, end, added, expected) => {
    const path = scratchFile(OLD + end);
    const { inputs, onNotice } = afterPlanning(path, () => appendFileSync(path, added));
    expect(totalsOf(await run(inputs, { onNotice }))).toEqual({ old: COUNT, z: 0, ...expected });
  });

  test("reads a growing log in UTF-16 that is cut inside a character", async () => {
    const bytes = Buffer.from(`\ufeff${OLD}p,1234\n`, "utf16le");
    const path = scratchFile(bytes.subarray(0, -5));
    const { inputs, onNotice } = afterPlanning(path, () => appendFileSync(path, bytes.subarray(-5)), "utf16le");
    expect(totalsOf(await run(inputs, { onNotice }))).toEqual({ old: COUNT, z: 0 });
  });
}

describe.each(Object.entries(JOBS))("%s", (_, run) => {
  testChanges(run);
  testGrowth(run);
});

describe.skipIf(!REDIS_SERVER)("agg on a cluster", () => {
  const cluster = sharedCluster();
  const run = (inputs, options) => summed(inputs, { ...options, executor: cluster.executor, chunkSize: 512 });
  testChanges(run);
  testGrowth(run);
});

describe("describe", () => testChanges(describeInputs));
describe("sort --check", () => testChanges((inputs, options) => sortFiles(inputs, { ...options, check: true })));

test("a merge checks the inputs that it does not keep open", async () => {
  const path = scratchFile(OLD);
  const others = Array.from({ length: 20 }, () => scratchFile("k,v\na,1\n"));
  const { inputs, onNotice } = afterPlanning(path, () => CHANGES.replaced(path, String));
  expect((await failureOf(written(mergeFiles, [...others, ...inputs], { onNotice }))).code).toBe("VERSION_MISMATCH");
});

test("a file that is rewritten while it is open fails the job", async () => {
  const path = scratchFile(`k,v\n${"old,1\n".repeat(1e6)}`);
  const rewrite = () => writeFileSync(path, `k,v\n${"old,2\n".repeat(1e6)}`, { flag: "r+" });
  const output = new Writable({ write: (_bytes, _, done) => done(rewrite()) });
  expect((await failureOf(mergeFiles(path, { by: "k", threads: 1, output }))).code).toBe("VERSION_MISMATCH");
});

test("a last line that goes on after it was read fails the job", async () => {
  const path = scratchFile("k,v\na,1\na,12");
  const output = new Writable({ write: (_bytes, _, done) => done(void appendFileSync(path, "34\n")) });
  const inputs = [path, scratchFile(`k,v\n${"old,1\n".repeat(1e6)}`)];
  const error = await failureOf(mergeFiles(inputs, { by: "k", threads: 1, output }));
  expect(error.message).toContain(`the last line of ${path} was still being written`);
});

test("a log that was empty at the start has no records", async () => {
  const path = scratchFile("");
  const { inputs, onNotice } = afterPlanning(path, () => appendFileSync(path, "k,v\np,12"));
  expect(await summed(inputs.reverse(), { onNotice })).toEqual(["z,0"]);
});

test("a file given as standard input is read up to its first size too", async () => {
  const text = `k,v\n${"old,1\n".repeat(3e6)}`;
  const path = scratchFile(`${text}p,12`);
  const descriptor = openSync(path, "r");
  const { child, ended } = start(["merge", "--by", "k"], { stdio: [descriptor, "pipe", "pipe"] });
  closeSync(descriptor);
  child.stdout.once("readable", () => appendFileSync(path, "34\np,5\n"));
  const { status, stdout } = await ended;
  expect([status, stdout.length, stdout.slice(-12)]).toEqual([0, text.length, "old,1\nold,1\n"]);
});

test.each([
  ["rowBatches", rowBatches, {}],
  ["mergeFileBatches", mergeFileBatches, { by: "v" }],
])("%s gives no row of a later version", async (_, batchesOf, options) => {
  const path = scratchFile(`k,v\n${"old,1\n".repeat(2e6)}`);
  const keys = new Set();
  const read = async () => {
    for await (const batch of batchesOf(path, { ...options, threads: 2 })) {
      if (keys.size === 0) writeFileSync(path, `k,v\n${"new,1\n".repeat(2e6)}`, { flag: "r+" });
      for (const { k } of batch) keys.add(k);
    }
  };
  expect((await failureOf(read())).code).toBe("VERSION_MISMATCH");
  expect([...keys]).toEqual(["old"]);
});
