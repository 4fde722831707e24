import { join } from "node:path";
import { aggregate, mergeFiles, sortFiles } from "millrace";
import { describe, expect, test } from "vitest";
import { sharedCluster } from "../cluster/support.js";
import { millrace } from "../support/cli.js";
import { REDIS_SERVER } from "../support/redis-server.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";

test.each(["agg", "sort", "merge", "describe"])("%s reports the lines that a stray quote takes with it", (command) => {
  const { status, stderr } = millrace([command, "--on-error", "skip"], { input: 'id,n\n1,"a\n2,b\n3,"c"\n4,d\n' });
  const report = "millrace: skipped 1 bad record: 3 lines in all, as quotes join lines 2-4 of standard input\n";
  expect([status, stderr]).toEqual([0, report]);
});

async function expectFirstFiveListed(run, options) {
  const cell = (id) => ({ 1000: '"a', 1002: '"c"', 2000: "a,b" })[id % 3000] ?? "x";
  const path = scratchFile(`id,n\n${Array.from({ length: 21_000 }, (_, id) => `${id},${cell(id)}\n`).join("")}`);
  const messages = [];
  const onNotice = ({ message }) => messages.push(message);
  await run(path, { ...options, by: "id", onError: "skip", chunkSize: 512, onNotice });
  const places = [1002, 4002, 7002, 10_002, 13_002].map((line) => `${line}-${line + 2} of ${path}`).join(", ");
  expect(messages).toEqual([`skipped 14 bad records: 28 lines in all, as quotes join lines ${places}, and 2 more`]);
}

test.each([1, 3])("the same lines are reported on %i threads", async (threads) => {
  const output = join(scratchFolder(), "out.csv");
  await expectFirstFiveListed(aggregate, { threads });
  for (const run of [sortFiles, mergeFiles]) await expectFirstFiveListed(run, { threads, output });
});

describe.skipIf(!REDIS_SERVER)("on a cluster", () => {
  const cluster = sharedCluster();
  test("the same lines are reported", () => expectFirstFiveListed(aggregate, { executor: cluster.executor }));
});
