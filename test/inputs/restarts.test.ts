// A job whose first records mislead it starts again, or stops and names what settles the matter.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { aggregate, rowBatches, rows } from "millrace";
import { describe, expect, test } from "vitest";
import { sharedCluster } from "../cluster/support.js";
import { streamOf } from "../rows/support.js";
import { millrace } from "../support/cli.js";
import { REDIS_SERVER } from "../support/redis-server.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";

const PAD = "x".repeat(100);
/** Counts of records: more than the sample, more than the 4 MiB of rows held back, and more than 8 MiB. */
const [SHORT, MEDIUM, LONG] = [12_000, 50_000, 100_000];

const lateText = (count) =>
  `v,pad\n${`9,${PAD}\n100,${PAD}\n`.repeat(count / 5)}${`pear,${PAD}\n`.repeat(count * 0.6)}`;
const lateComma = (count, early = "1.250") => `v;pad\n${`${early};${PAD}\n`.repeat(count)}0,5;${PAD}\n`;
const lateCode = (count) => `v,n,pad\n${`1,2,${PAD}\n`.repeat(count)}007,2,${PAD}\n`;

function runOnPipe(args, input) {
  const tmp = scratchFolder();
  return { ...millrace([...args, "--tmp", tmp], { input }), leftFiles: readdirSync(tmp) };
}
const success = (stdout) => ({ status: 0, stdout, stderr: "", leftFiles: [] });

describe.each([SHORT, LONG])("on a pipe of %i records", (count) => {
  test("agg starts again when numbers turn out to be text", () => {
    expect(runOnPipe(["agg", "--select", "count() as n, min(v), max(v)"], lateText(count))).toEqual(
      success(`n,min(v),max(v)\n${count},100,pear\n`),
    );
  });

  test("sort does too", () => {
    const args = ["sort", "--by", "v", "--select", "v", "--offset", `${count / 5 - 1}`, "--limit", "2"];
    expect(runOnPipe(args, lateText(count))).toEqual(success("v\n100\n9\n"));
  });

  test("a late 007 keeps its column text, and no other", () => {
    const { stdout, ...rest } = runOnPipe(
      ["rows", "--select", "v, n", "--infer-types", "--format", "jsonl"],
      lateCode(count),
    );
    expect(rest).toEqual({ status: 0, stderr: "", leftFiles: [] });
    expect(stdout === `${'{"v":"1","n":2}\n'.repeat(count)}{"v":"007","n":2}\n`).toBe(true);
  });
});

describe("a late decimal comma", () => {
  const SUM = ["agg", "--select", "sum(v)"];
  const sumOf = (count) => success(`sum(v)\n${count * 1250}.5\n`);

  test("makes agg start again on a pipe", () => {
    expect(runOnPipe(SUM, lateComma(SHORT))).toEqual(sumOf(SHORT));
  });

  test("stops agg on a pipe that is too long to keep for a mark, with advice that works", () => {
    const stderr = expect.stringContaining("--decimal");
    expect(runOnPipe(SUM, lateComma(LONG))).toEqual({ status: 1, stdout: "", stderr, leftFiles: [] });
    expect(runOnPipe([...SUM, "--decimal", ","], lateComma(LONG))).toEqual(sumOf(LONG));
  });

  test("makes rows start again while it has released nothing", () => {
    expect(runOnPipe(["rows", "--select", "v * 2 as v"], lateComma(SHORT, "1250"))).toEqual(
      success(`v\n${"2500\n".repeat(SHORT)}1\n`),
    );
  });

  test("stops rows that has released rows, with advice that works", () => {
    const args = ["rows", scratchFile(lateComma(MEDIUM, "1250")), "--select", "v * 2 as v, pad"];
    const { status, stderr } = millrace(args);
    expect([status, stderr]).toEqual([1, expect.stringContaining("--decimal")]);
    const advised = millrace([...args, "--decimal", ","]);
    expect([advised.status, advised.stdout.split("\n", 2)[1]]).toEqual([0, `2500;${PAD}`]);
  });

  test("does not stop a caller that takes all rows at once", async () => {
    const found = await rows(scratchFile(lateComma(MEDIUM, "1250")), { select: "v * 2 as v, pad" });
    expect([found.length, found[0].v, found.at(-1).v]).toEqual([MEDIUM + 1, 2500, 1]);
  });
});

test("rows that has released rows stops at a misread kind, with advice that works", () => {
  const file = scratchFile(`a,b,pad\n${`9,100,${PAD}\n`.repeat(MEDIUM)}${"fig,pear,\n".repeat(MEDIUM + 1)}`);
  const { status, stderr } = millrace(["rows", file, "--where", "a < b"]);
  expect([status, stderr]).toEqual([1, expect.stringContaining(":text")]);
  const advised = millrace(["rows", file, "--where", "a:text < b:text", "--limit", "1"]);
  expect(advised).toEqual({ status: 0, stdout: "a,b,pad\nfig,pear,\n", stderr: "" });
});

test("a long pipe that must be read twice is kept in --tmp", () => {
  const tmp = join(scratchFile(""), "below-a-file");
  const args = ["rows", "--infer-types", "--format", "jsonl", "--tmp", tmp];
  expect(millrace(args, { input: lateCode(LONG) })).toEqual({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining(tmp),
  });
});

test.each([
  ["file", scratchFile],
  ["stream", streamOf],
])("no batch from a %s has a type that a late 007 disproves", async (_, inputOf) => {
  const counts = {};
  for await (const batch of rowBatches(inputOf(lateCode(MEDIUM)), { inferTypes: true, threads: 2 })) {
    for (const { v, n } of batch) {
      const values = JSON.stringify([v, n]);
      counts[values] = (counts[values] ?? 0) + 1;
    }
  }
  expect(counts).toEqual({ '["1",2]': MEDIUM, '["007",2]': 1 });
});

describe.skipIf(!REDIS_SERVER)("agg on a cluster starts again", () => {
  const cluster = sharedCluster();

  test.each([
    ["text", lateText, { select: "min(v) as least, max(v) as most" }, [{ least: "100", most: "pear" }]],
    ["comma", lateComma, { select: "sum(v) as sum" }, [{ sum: SHORT * 1250 + 0.5 }]],
    [
      "007",
      lateCode,
      { by: "v, n", select: [], inferTypes: true },
      [
        { v: "1", n: 2 },
        { v: "007", n: 2 },
      ],
    ],
  ])("for a late %s", async (_, table, options, expected) => {
    const file = scratchFile(table(SHORT));
    expect(await aggregate(file, { ...options, executor: cluster.executor, chunkSize: "64K" })).toEqual(expected);
  });
});
