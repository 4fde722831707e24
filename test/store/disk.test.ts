// What the store asks of the disk, seen through strace, and what it does when the disk says no.
import { spawnSync } from "node:child_process";
import { readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { nodeCommand, open, start, textsOf } from "./support.js";

async function traced(straceOptions, source, path) {
  const file = join(scratchFolder(), "trace");
  const run = start([
    "strace",
    "-f",
    "-qq",
    "-y",
    "-s",
    "0",
    "-o",
    file,
    ...straceOptions,
    ...nodeCommand(source, path),
  ]);
  expect({ status: await run.ended, stderr: run.stderr }).toEqual({ status: 0, stderr: "" });
  return { stdout: run.stdout, trace: readFileSync(file, "utf8") };
}

/** Each call's start and end, in order. strace splits a call over two lines if another thread's comes between. */
function* stepsOf(trace) {
  const unfinished = new Map();
  for (const line of trace.split("\n")) {
    const [, thread, name, fd, file] = /^(\d+) +(?:(\w+)\((\d+)<([^>]*)>|<\.\.\. )/.exec(line) ?? [];
    const call = name ? { name, fd, file } : unfinished.get(thread);
    if (name) yield { call, ended: false };
    if (line.endsWith("<unfinished ...>")) unfinished.set(thread, call);
    else if (call) yield { call, ended: true };
  }
}

/** Counts the lines printed, and those printed while a log had bytes, or a name, that no sync had covered. */
function audit(trace, folder) {
  const counts = { printed: 0, early: 0, logSyncs: 0 };
  const logs = new Map();
  for (const { call, ended } of stepsOf(trace)) {
    const isLog = call.file.endsWith(".log");
    if (isLog && !logs.has(call.file)) logs.set(call.file, { writes: 0, synced: 0, named: false });
    const log = logs.get(call.file);
    if (call.name === "write" && isLog && ended) log.writes++;
    else if (call.name.endsWith("sync") && isLog) {
      if (ended) log.synced = Math.max(log.synced, call.covers);
      else call.covers = log.writes;
      if (ended) counts.logSyncs++;
    } else if (call.name === "fsync" && call.file === folder) {
      if (!ended) call.covers = [...logs.values()];
      else for (const covered of call.covers) covered.named = true;
    } else if (call.name === "write" && call.fd === "1" && !ended) {
      counts.printed++;
      if ([...logs.values()].some(({ writes, synced, named }) => writes > synced || !named)) counts.early++;
    }
  }
  return { ...counts, logs: logs.size };
}

describe.skipIf(spawnSync("strace", ["-qq", "-e", "trace=none", "true"]).status !== 0)("the disk", () => {
  const SYNC_CALLS = ["-e", "trace=write,fsync,fdatasync"];
  const appendMebibytes = (count, sync) => `
    const store = await openStore(process.argv[1], { sync: ${sync} });
    for (let n = 0; n < ${count}; n++) {
      await store.append([{ topic: "t", data: Buffer.alloc(2 ** 20) }]);
      writeSync(1, "resolved\\n");
    }`;

  test("the log is synced before each append resolves, across a rollover", async () => {
    const folder = realpathSync(scratchFolder());
    const counts = audit((await traced(SYNC_CALLS, appendMebibytes(72, true), folder)).trace, folder);
    expect(counts).toMatchObject({ printed: 72, early: 0 });
    expect(counts.logs).toBeGreaterThan(1);
  });

  test("with sync off, it is not", async () => {
    const folder = realpathSync(scratchFolder());
    expect(audit((await traced(SYNC_CALLS, appendMebibytes(3, false), folder)).trace, folder).early).toBe(3);
  });

  test("concurrent appends share a sync", async () => {
    const folder = realpathSync(scratchFolder());
    const source = `
      const store = await openStore(process.argv[1]);
      await Promise.all(Array.from({ length: 100 }, async (_, caller) => {
        for (let n = 0; n < 5; n++) await store.append([{ topic: "t" + caller, data: "x" }]);
      }));`;
    expect(audit((await traced(SYNC_CALLS, source, folder)).trace, folder).logSyncs).toBe(5);
  });

  test.each([
    ["write", "ENOSPC", "DISK_FULL"],
    ["fdatasync", "ENOSPC", "DISK_FULL"],
    ["fdatasync", "EIO", "IO_FAILED"],
  ])("a %s that fails with %s gives %s, and loses nothing", async (call, errno, code) => {
    const folder = realpathSync(scratchFolder());
    const source = `
      const store = await openStore(process.argv[1]);
      const outcomes = [];
      for (let n = 0; n < 20; n++) {
        outcomes.push(await store.append([{ topic: "t", data: String(n) }]).then(() => "stored", ({ code }) => code));
      }
      const [{ count }] = await store.topics();
      await store.close();
      console.log(JSON.stringify({ outcomes, count }));`;
    // A new database's first log. strace counts calls by thread, so the first failure comes within ten appends.
    const fault = [
      "-P",
      join(folder, "000004.log"),
      "-e",
      `trace=${call}`,
      "-e",
      `inject=${call}:error=${errno}:when=3`,
    ];
    const { outcomes, count } = JSON.parse((await traced(fault, source, folder)).stdout);
    expect(outcomes).toEqual([...Array(count).fill("stored"), ...Array(20 - count).fill(code)]);
    expect(count).toBeLessThan(10);

    const store = await open(folder);
    await store.append([{ topic: "t", data: "again" }]);
    const texts = await textsOf(store.read("t"));
    expect(texts.slice(0, count)).toEqual(Array.from({ length: count }, (_, n) => String(n)));
    expect(texts.at(-1)).toBe("again");
  });
});
