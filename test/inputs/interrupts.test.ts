import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { aggregate, mergeFileBatches, rows, sortBatches } from "millrace";
import { describe, expect, test } from "vitest";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { failureOf, start } from "./support.js";

const TABLE = `k,v\n${"a".repeat(60)}!,1\n`;
const RUNAWAY = "regexp_matches(k, '(a+)+$')";
/** A job gives no sign of being stuck, so it gets this long to get there. An earlier signal must end it too. */
const UNTIL_STUCK_MS = 600;

describe.skipIf(process.platform === "win32")("the command", () => {
  const COMMANDS = [
    ["rows", "--where", RUNAWAY],
    ["rows", "--select", "regexp_replace(k, '(a+)+$', '')", "--threads", "1"],
    ["agg", "--by", RUNAWAY],
    ["agg", "--by", "k", "--having", RUNAWAY],
    ["agg", "--by", "k", "--order-by", RUNAWAY],
    ["sort", "--by", RUNAWAY],
    ["sort", "--by", "v", "--select", RUNAWAY],
    ["merge", "--by", "v", "--where", RUNAWAY],
    ["merge", "--by", RUNAWAY],
  ];

  test.each(COMMANDS.map((args) => [args]))("%j ends on Ctrl-C, and leaves no file", async (args) => {
    const input = scratchFile(TABLE);
    const { child, ended } = start([...args, input, "-o", `${input}.out.csv`]);
    await setTimeout(UNTIL_STUCK_MS);
    child.kill("SIGINT");
    expect(await ended).toMatchObject({ status: 130, stderr: "" });
    expect(readdirSync(dirname(input))).toEqual(["input.csv"]);
  });

  test.each(["rows", "agg", "sort", "merge"])(
    "%s ends on SIGTERM while its output pipe has no reader",
    async (name) => {
      const pipe = join(scratchFolder(), "pipe");
      execFileSync("mkfifo", [pipe]);
      const { child, ended } = start([name, scratchFile(TABLE), "-o", pipe]);
      await setTimeout(UNTIL_STUCK_MS);
      child.kill("SIGTERM");
      expect(await ended).toMatchObject({ signal: "SIGTERM", stderr: "" });
    },
  );
});

test.each([
  ["rows", (file, signal) => rows(file, { where: RUNAWAY, signal })],
  ["rows on the calling thread", (file, signal) => rows(file, { where: RUNAWAY, useCallingThread: true, signal })],
  ["a key", (file, signal) => aggregate(file, { by: RUNAWAY, signal })],
  ["having", (file, signal) => aggregate(file, { by: "k", having: RUNAWAY, signal })],
  ["sort", (file, signal) => sortBatches(file, { by: RUNAWAY, signal }).next()],
  ["a key of merge", (file, signal) => mergeFileBatches([file, file], { by: RUNAWAY, signal }).next()],
  ["merge", (file, signal) => mergeFileBatches([file, file], { by: "v", where: RUNAWAY, signal }).next()],
])("a signal ends a runaway pattern in %s", async (_, run) => {
  const controller = new AbortController();
  const failure = failureOf(run(scratchFile(TABLE), controller.signal));
  await setTimeout(UNTIL_STUCK_MS);
  controller.abort();
  expect((await failure).code).toBe("ABORTED");
});
