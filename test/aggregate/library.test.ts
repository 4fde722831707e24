import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { aggregate, aggregateBatches, createPool, describe as describeFile, generate } from "millrace";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { collector, EXAMPLES, failureOf } from "./support.js";

const keysFile = (length) => scratchFile(`k\n${Array.from({ length }, (_, n) => `key-${n}`).join("\n")}`);

test("numbers are the nearest, or exact on request, and any name is safe", async () => {
  const file = scratchFile("__proto__,v,e\n007,9007199254740993,\n");
  const options = { by: "__proto__", select: { total: "sum(v)", none: "mean(e)" } };
  const entries = async (more) => Object.entries((await aggregate(file, { ...options, ...more }))[0]).flat();
  expect(await entries()).toEqual(["__proto__", "007", "total", 2 ** 53, "none", null]);
  expect(await entries({ exactNumbers: true })).toContain("9007199254740993");
});

test("the caller's event loop is idle for most of a job", async () => {
  const file = keysFile(1_000_000);
  const before = performance.eventLoopUtilization();
  expect(await aggregate(file, { select: { n: "distinct(k)" }, threads: 1 })).toEqual([{ n: 1_000_000 }]);
  expect(performance.eventLoopUtilization(before).utilization).toBeLessThan(0.5);
});

test("aggregateBatches waits for its consumer, and ends when the loop is left", async () => {
  const pool = createPool({ threads: 2 });
  onTestFinished(() => pool.close());
  const tmp = scratchFolder();
  let progress = {};
  const onProgress = (latest) => {
    progress = latest;
  };
  for await (const rows of aggregateBatches(keysFile(1_000_000), {
    by: "k",
    memory: "8M",
    tmp,
    executor: pool,
    onProgress,
  })) {
    expect(rows[0]).toEqual({ k: "key-0", "count()": 1 });
    await sleep(700);
    expect(progress.stage).toBe("merging");
    expect(progress.bytes).toBeLessThan(progress.totalBytes / 2);
    break;
  }
  expect(readdirSync(tmp)).toEqual([]);
  expect(await aggregate(keysFile(3), { executor: pool })).toEqual([{ "count()": 3 }]);
});

describe("describe", () => {
  test("a table", async () => {
    const file = scratchFile("n;t;s;e\n10,5;31.01.2026;b;\nNA;01.02.2026;a;\n9;;7;\n");
    expect(await describeFile(file)).toEqual({
      format: "csv",
      delimiter: ";",
      header: true,
      decimal: ",",
      rows: 3,
      columns: [
        { name: "n", kind: "number", missing: 1, min: "9", max: "10.5", example: "10,5" },
        { name: "t", kind: "time", missing: 1, min: "31.01.2026", max: "01.02.2026", example: "31.01.2026" },
        { name: "s", kind: "text", missing: 0, min: "7", max: "b", example: "b" },
        { name: "e", kind: "empty", missing: 3, min: null, max: null, example: null },
      ],
    });
  });

  test("text that turns up late makes a column text", async () => {
    const { columns } = await describeFile(scratchFile(`v\n${"1\n".repeat(50_000)}oops\n`));
    expect(columns).toMatchObject([{ kind: "text", max: "oops" }]);
  });

  test("JSON Lines", async () => {
    const { format, rows, columns } = await describeFile(join(EXAMPLES, "requests.jsonl"));
    expect([format, rows]).toEqual(["jsonl", 36]);
    expect(columns.map(({ name, kind }) => `${name}:${kind}`).join(" ")).toBe(
      "time:time route:text req.method:text res.status:number ms:number error:text",
    );
  });
});

describe("generate", () => {
  async function generated(workload, options) {
    const { output, text } = collector();
    await generate(workload, { ...options, output });
    return text();
  }

  test.each(["stations", "stations-10k", "groups", "orders", "requests", "logs"])(
    "%s can be read",
    async (workload) => {
      const output = join(scratchFolder(), "made");
      await generate(workload, { rows: 500, output });
      expect((await describeFile(output)).rows).toBe(500);
      expect(await generated(workload, { rows: 500, seed: 2 })).not.toBe(readFileSync(output, "utf8"));
    },
  );

  test("a seed gives the same bytes on any number of threads", async () => {
    const [one, three] = await Promise.all(
      [1, 3].map((threads) => generated("stations", { rows: 200_000, seed: 7, threads })),
    );
    expect(one.split("\n").length).toBe(200_001);
    expect(one === three).toBe(true);
  });

  test("an unknown workload lists the known ones", async () => {
    expect((await failureOf(generated("station", { rows: 1 }))).message).toMatch('"stations"');
  });
});
