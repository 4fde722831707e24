import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { generate } from "millrace";
import { describe, expect, test } from "vitest";
import { aggText, failureOf } from "../aggregate/support.js";
import { millrace } from "../support/cli.js";
import { REDIS_SERVER } from "../support/redis-server.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { eventually, leftovers, sharedCluster } from "./support.js";

const EVERY_STATISTIC =
  "count(), sum(v), min(v), max(v), mean(v), stddev(v), median(v), distinct(n), first(n), last(n)";
const rows = (count, row) => Array.from({ length: count }, (_, n) => `${row(n)}\n`).join("");

describe.skipIf(!REDIS_SERVER)("a group-by on a cluster", () => {
  const cluster = sharedCluster();
  const remote = (inputs, options) => aggText(inputs, { ...options, executor: cluster.executor });
  async function expectSame(inputs, options) {
    const outcome = (run) => run(inputs, options).catch(({ code, message, position }) => ({ code, message, position }));
    const expected = await outcome(aggText);
    expect(await outcome(remote)).toEqual(expected);
    return expected;
  }

  test("gives the local result or error for any quoting, wherever the seams fall", async () => {
    const note = fc.constantFrom(
      "x",
      '3" nail',
      '"a,b"',
      '"x\nb,9,y\nb,9,z"',
      '"\n"',
      '",\n"",\n"',
      `"${"b,1,x\n".repeat(20)}"`,
      '"p""\n"',
    );
    const value = fc.oneof({ weight: 80, arbitrary: fc.constantFrom("1", "2.5", "") }, fc.constantFrom("oops", '"'));
    const record = fc.tuple(fc.constantFrom("a", "b", "€", '"c\nd"'), value, note);
    const file = fc.tuple(
      fc.array(record, { maxLength: 30, size: "max" }),
      fc.constantFrom("\n", "\r\n"),
      fc.boolean(),
    );
    await fc.assert(
      fc.asyncProperty(
        fc.array(file, { minLength: 1, maxLength: 2 }),
        fc.integer({ min: 1, max: 4 }),
        async (files, chunkSize) => {
          const paths = files.map(([records, end, isEnded]) =>
            scratchFile(["k,v,n", ...records].join(end) + (isEnded ? end : "")),
          );
          await expectSame(paths, { by: "k", select: EVERY_STATISTIC, chunkSize });
        },
      ),
      { numRuns: 60, seed: 9 },
    );
  });

  test("does not believe an error from a range that began inside quotes", async () => {
    // The field is too long for its closing quote to be seen from a seam.
    const long = scratchFile(`k,v,n\na,1,"${"b,oops\n".repeat(40_000)}"\na,2,x\n`);
    expect(await remote(long, { by: "k", select: "sum(v)", chunkSize: 1024 })).toBe("k,sum(v)\na,3\n");
  });

  test("reports the first bad record, with its line", async () => {
    const path = scratchFile(`k,v\n${rows(5000, (n) => (n === 3000 || n === 4500 ? "a,oops" : '"a\nb",1'))}`);
    const error = await failureOf(remote(path, { by: "k", select: "sum(v)", chunkSize: 64 }));
    expect(error).toMatchObject({ code: "BAD_RECORD", position: { file: path, line: 6002, column: "v" } });
    await eventually(() => leftovers(cluster)).toEqual([]);
  });

  test("keeps skipped records in order", async () => {
    const inputs = ["k,v", "v,k"].map((header) =>
      scratchFile(`${header}\n${rows(900, (n) => (n % 97 ? "1,1" : `bad ${n}`))}`),
    );
    const [here, there] = ["here", "there"].map((name) => join(scratchFolder(), name));
    const options = { by: "k", select: "sum(v)", chunkSize: 16 };
    expect(await remote(inputs, { ...options, rejects: there })).toBe(
      await aggText(inputs, { ...options, rejects: here }),
    );
    expect(readFileSync(there, "utf8")).toBe(readFileSync(here, "utf8"));
  });

  test("merges many groups through the shared folder, and leaves nothing behind", async () => {
    const path = scratchFile(
      `k,v,n\n${rows(150_000, (n) => `${n === 149_000 ? "text" : (n * 7919) % 120_000},${n % 50}.5,n${n % 7}`)}`,
    );
    const seen = new Set();
    const onProgress = () => readdirSync(dirname(path)).map((name) => seen.add(name.slice(0, 10)));
    const options = { by: "k", select: EVERY_STATISTIC, chunkSize: "8K", onProgress };
    for (const more of [{}, { orderBy: "sum(v):desc", memory: "4M" }, { limit: 5 }]) {
      expect(await expectSame(path, { ...options, ...more })).toMatch(/^k,count/);
    }
    expect(seen).toContain(".millrace-");
    expect(readdirSync(dirname(path))).toEqual(["input.csv"]);
    await eventually(() => leftovers(cluster)).toEqual([]);
  });

  test("reads gzip, other encodings, JSON Lines and empty files", async () => {
    const text = `k,v\n${rows(3000, (n) => `é${n % 3},${n}`)}`;
    const empty = scratchFile("");
    const inputs = [
      scratchFile(gzipSync(text), "a.csv.gz"),
      empty,
      scratchFile(Buffer.from(`\ufeff${text}`, "utf16le")),
      scratchFile(text),
    ];
    const options = { by: "k", select: "count(), first(v), last(v)", chunkSize: 100 };
    expect(await expectSame(inputs, options)).toContain("é0,3000,0,2997");
    expect(await expectSame(empty, {})).toBe("count()\n0\n");
    expect(await expectSame(scratchFile("k,v\n"), { select: "sum(v)" })).toMatch(/^sum/);
    const bad = scratchFile(gzipSync(`${text}x,y\n`), "b.csv.gz");
    expect(await expectSame(bad, { select: "sum(v)" })).toMatchObject({ position: { line: 3002 } });
    const totalled = [scratchFile(gzipSync(`${text}Total,1\n`), "t.csv.gz"), scratchFile(`${text}Total,1\n`)];
    expect(await expectSame(totalled, { totals: "skip" })).toBe("count()\n6000\n");
    expect(await expectSame(totalled[0], {})).toMatchObject({ code: "AMBIGUOUS_INPUT" });
    const cut = scratchFile(gzipSync(text.repeat(200)).subarray(0, -20), "c.csv.gz");
    expect(await expectSame(cut, {})).toMatchObject({ code: "DAMAGED" });
    const json = scratchFile(
      rows(500, (n) => JSON.stringify({ a: { k: n % 3 }, v: n })),
      "a.jsonl",
    );
    expect(await expectSame(json, { by: "a.k", select: "sum(v)", chunkSize: 32 })).toMatch(/^a.k/);
    expect(await expectSame(json, { by: "a.typo" })).toMatchObject({ code: "UNKNOWN_COLUMN" });
  });

  test("ends its progress on the total, and can be aborted", async () => {
    const path = scratchFile(`k,v\n${rows(50_000, (n) => `${n},1`)}`);
    const reading = [];
    await remote(path, {
      by: "k",
      chunkSize: 512,
      onProgress: (step) => step.stage === "reading" && reading.push(step),
    });
    expect(reading.at(-1).bytes).toBe(readFileSync(path).length);

    const stopper = new AbortController();
    const onProgress = () => readdirSync(dirname(path)).length > 1 && stopper.abort();
    const options = { by: "k", chunkSize: 4, memory: "4K", signal: stopper.signal, onProgress };
    expect((await failureOf(remote(path, options))).code).toBe("ABORTED");
    await eventually(() => leftovers(cluster)).toEqual([]);
    expect(readdirSync(dirname(path))).toEqual(["input.csv"]);
  });

  test("fails when an input changes in mid-job", async () => {
    const text = `k,v\n${rows(50_000, () => "a,1")}`;
    const path = scratchFile(text);
    const onProgress = ({ bytes }) => bytes > 0 && writeFileSync(path, text.replaceAll("1", "2"), { flag: "r+" });
    const error = await failureOf(remote(path, { select: "sum(v)", chunkSize: 1, memory: "4K", onProgress }));
    expect(error.code).toBe("VERSION_MISMATCH");
    expect(error.message).toContain(`another version of ${path}`);
  });

  test("generates the local bytes too", async () => {
    const [here, there] = ["here", "there"].map((name) => join(scratchFolder(), name));
    await generate("groups", { rows: 400_000, output: here });
    await cluster.redis.client.config("RESETSTAT");
    await generate("groups", { rows: 400_000, output: there, executor: cluster.executor });
    expect(await cluster.redis.client.info("commandstats")).toContain("cmdstat_rpush");
    expect(readFileSync(there).equals(readFileSync(here))).toBe(true);
  });

  test("the commands print what they print locally, and refuse standard input", async () => {
    const path = join(scratchFolder(), "stations.txt");
    await generate("stations", { rows: 20_000, output: path });
    const flags = ["--cluster", cluster.redis.url, "--chunk-size", "1K"];
    for (const args of [["agg", "--no-header", "--by", "1", "--select", "mean(2)"], ["1brc"], ["describe"]]) {
      const local = millrace([...args, path]);
      expect(local.status).toBe(0);
      expect(millrace([...args, path, ...flags])).toEqual(local);
    }
    const piped = millrace(["agg", ...flags], { input: "k\na\n" });
    expect(piped).toMatchObject({ status: 1, stderr: expect.stringContaining("a cluster cannot read standard input") });
  });
});
