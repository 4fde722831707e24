import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";
import { rowBatches, rows, writeRows } from "millrace";
import { expect, onTestFinished, test } from "vitest";
import { poolOf } from "../aggregate/support.js";
import { failureOf, start } from "../inputs/support.js";
import { CLI } from "../support/cli.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { endlessTable, lines } from "./support.js";

const MOST_AHEAD_BYTES = 24 * 2 ** 20;
const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 10 });

/** The write fails once the command stops reading. */
const feedForever = (child) => pipeline(endlessTable().stream, child.stdin).catch(() => {});

async function untilIdle(table) {
  for (let before = -1; before < table.pulledBytes && table.pulledBytes < MOST_AHEAD_BYTES; ) {
    before = table.pulledBytes;
    await setTimeout(200);
  }
}

test.each([
  [["--limit", "2"], "id\n0\n1\n"],
  [["--where", "id % 20000 = 1", "--offset", "1", "--limit", "2", "--threads", "3"], "id\n20001\n40001\n"],
])("%j ends on an endless pipe", async (args, stdout) => {
  const { child, ended } = start(["rows", "--select", "id", ...args]);
  feedForever(child);
  expect(await ended).toEqual({ status: 0, signal: null, stdout, stderr: "" });
});

test("a limit lets go of an endless stream", async () => {
  const table = endlessTable();
  expect(await rows(table.stream, { select: "id", limit: 2 })).toEqual([{ id: "0" }, { id: "1" }]);
  await eventually(() => table.isClosed).toBe(true);
});

test("the command ends quietly when its reader leaves", async () => {
  const child = spawn(process.execPath, [CLI, "rows"]);
  onTestFinished(() => void child.kill("SIGKILL"));
  feedForever(child);
  child.stdout.once("data", () => child.stdout.destroy());
  expect(await Promise.all([once(child, "close"), text(child.stderr)])).toEqual([[0, null], ""]);
});

test.each([
  ["whole records", { threads: 1 }],
  ["computed columns", { threads: 3, select: "id, note, id * 2 as twice" }],
])("a slow loop over %s holds the job back, and leaving it ends the job", async (_, options) => {
  const table = endlessTable();
  let [nextId, pulledAtPause] = [0, 0];
  for await (const batch of rowBatches(table.stream, options)) {
    expect([batch[0].id, batch.at(-1).id]).toEqual([`${nextId}`, `${nextId + batch.length - 1}`]);
    nextId += batch.length;
    if (pulledAtPause === 0) {
      await untilIdle(table);
      pulledAtPause = table.pulledBytes;
      expect(pulledAtPause).toBeLessThan(MOST_AHEAD_BYTES);
    }
    if (table.pulledBytes > pulledAtPause) break;
  }
  await eventually(() => table.isClosed).toBe(true);
});

test("jobs share a pool, which outlives those that fail or are left", async () => {
  const options = { executor: poolOf(2), chunkSize: "4K" };
  const file = scratchFile(`id\n${lines(20_000, (n) => n)}`);
  const multiples = (factor) => rows(file, { ...options, select: `id * ${factor} as v` });
  const expected = (factor) => Array.from({ length: 20_000 }, (_, n) => ({ v: n * factor }));
  const leave = async () => {
    for await (const batch of rowBatches(endlessTable().stream, options)) return batch[0].id;
  };
  const fail = () => failureOf(rows(file, { ...options, select: "id::tinyint" }));
  expect(await Promise.all([multiples(2), leave(), fail(), multiples(3)])).toEqual([
    expected(2),
    "0",
    expect.objectContaining({ code: "BAD_RECORD" }),
    expected(3),
  ]);
  expect(await multiples(5)).toEqual(expected(5));
});

test("a signal that has aborted starts nothing", async () => {
  const error = await failureOf(rows(scratchFile("id\n1\n"), { signal: AbortSignal.abort() }));
  expect(error.code).toBe("ABORTED");
});

test("a signal ends a loop over batches", async () => {
  const [table, controller] = [endlessTable(), new AbortController()];
  const loop = async () => {
    for await (const _ of rowBatches(table.stream, { signal: controller.signal })) controller.abort();
  };
  expect((await failureOf(loop())).code).toBe("ABORTED");
  await eventually(() => table.isClosed).toBe(true);
});

test("a signal ends a job that writes, and leaves no file", async () => {
  const [table, controller, output] = [endlessTable(), new AbortController(), join(scratchFolder(), "out.csv")];
  async function* abortMidway() {
    for await (const piece of table.stream) {
      if (table.pulledBytes > 4 * 2 ** 20) controller.abort();
      yield piece;
    }
  }
  const error = await failureOf(writeRows(abortMidway(), { output, signal: controller.signal }));
  expect([error.code, readdirSync(dirname(output))]).toEqual(["ABORTED", []]);
  await eventually(() => table.isClosed).toBe(true);
});
