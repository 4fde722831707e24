import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { aggregate, aggregateBatches } from "millrace";
import { expect, test, vi } from "vitest";
import { CLI } from "../support/cli.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { aggText, failureOf } from "./support.js";

const COUNT = 300_000;
/** Each number below COUNT once, out of order. */
const SHUFFLED = `v\n${Array.from({ length: COUNT }, (_, n) => (n * 7919) % COUNT).join("\n")}\n`;
const SMALL = { by: "v", memory: "1M", threads: 2 };
const untilSpilled = (tmp) => vi.waitFor(() => expect(readdirSync(tmp)).not.toEqual([]), { timeout: 30_000 });

function startAgg(tmp, ...args) {
  return spawn(process.execPath, [CLI, "agg", "--by", "v", "--memory", "1M", "--tmp", tmp, ...args]);
}

test("percentiles and distinct values of one group far larger than memory", async () => {
  const select = { low: "p0(v)", median: "median(v)", high: "p99.9(v)", distinct: "distinct(v)" };
  const rows = await aggregate(scratchFile(SHUFFLED), { select, memory: "256K", tmp: scratchFolder() });
  expect(rows).toEqual([{ low: 0, median: 149_999.5, high: 299_699.001, distinct: COUNT }]);
});

test("spilled groups give every row, and leave no file", async () => {
  const tmp = scratchFolder();
  let next = 0;
  for await (const rows of aggregateBatches(scratchFile(SHUFFLED), { ...SMALL, tmp })) {
    if (next === 0) expect(readdirSync(tmp)).not.toEqual([]);
    expect(rows.every((row) => row.v === String(next++) && row["count()"] === 1)).toBe(true);
  }
  expect(next).toBe(COUNT);
  expect(readdirSync(tmp)).toEqual([]);
});

test("a failure after spilling leaves no file", async () => {
  const tmp = scratchFolder();
  async function* endsBadly() {
    yield SHUFFLED;
    await untilSpilled(tmp);
    yield "1,2,3\n";
  }
  expect((await failureOf(aggText(endsBadly(), { ...SMALL, tmp }))).position.line).toBe(COUNT + 2);
  expect(readdirSync(tmp)).toEqual([]);
});

test("an AbortSignal stops a job whose input has stalled, and leaves no file", async () => {
  const tmp = scratchFolder();
  const controller = new AbortController();
  async function* stalls() {
    yield SHUFFLED;
    await untilSpilled(tmp);
    controller.abort("enough");
    await new Promise(() => {});
  }
  const error = await failureOf(aggregate(stalls(), { ...SMALL, tmp, signal: controller.signal }));
  expect(error).toMatchObject({ code: "ABORTED", cause: "enough" });
  expect(readdirSync(tmp)).toEqual([]);
});

test.each([
  ["SIGINT", 130],
  ["SIGQUIT", 131],
  ["SIGTERM", 143],
])("%s leaves neither a temporary file nor an output", async (signal, status) => {
  const [tmp, folder] = [scratchFolder(), scratchFolder()];
  const child = startAgg(tmp, "-o", `${folder}/out.csv`);
  await new Promise((resolve) => child.stdin.write(SHUFFLED, resolve));
  await untilSpilled(tmp).finally(() => child.kill(signal));
  expect((await once(child, "close"))[0]).toBe(status);
  expect([...readdirSync(tmp), ...readdirSync(folder)]).toEqual([]);
});

test("a closed pipe ends the command quietly, and leaves no file", async () => {
  const tmp = scratchFolder();
  const child = startAgg(tmp, scratchFile(SHUFFLED));
  const messages = child.stderr.toArray();
  await once(child.stdout, "readable");
  expect(readdirSync(tmp)).not.toEqual([]);
  child.stdout.destroy();
  expect((await once(child, "close"))[0]).toBe(0);
  expect(await messages).toEqual([]);
  expect(readdirSync(tmp)).toEqual([]);
});

test("keys that all differ at first and then come round again are still grouped", async () => {
  const count = 150_000;
  const round = Array.from({ length: count }, (_, key) => `k${key},1\n`).join("");
  const path = scratchFile(`k,v\n${round.repeat(3)}`);
  const rows = await aggregate(path, { by: "k", select: { total: "sum(v)" }, threads: 1 });
  expect(rows.length).toBe(count);
  expect(rows.every(({ total }) => total === 3)).toBe(true);
});
