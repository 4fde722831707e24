import { execFileSync } from "node:child_process";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { readRecords, splitFile } from "millrace";
import { expect, test } from "vitest";
import { scratchFile } from "../support/scratch.js";
import { collect, failureOf, ROOT, testPool } from "./support.js";

async function recordsOf(input, options) {
  const parts = await collect(splitFile(input, options)(2));
  return parts.flatMap((part) => [...readRecords(structuredClone(part))].flat());
}

function readingTask() {
  const entry = JSON.stringify(new URL("../../dist/index.js", import.meta.url));
  return scratchFile(
    `import { readRecords } from ${entry}; export default (part) => [...readRecords(part)].flat();`,
    "task.mjs",
  );
}

test("parts of any size hold the records that csv-parse reads", async () => {
  const cell = fc.string({
    unit: fc.constantFrom("a", "é", "📦", ",", '"', "\n", "\r\n", " ", "\\", "\t", "\u0001"),
    maxLength: 6,
  });
  const rows = fc.array(fc.tuple(cell, cell, fc.nat()), { maxLength: 40 });
  const property = fc.asyncProperty(
    rows,
    fc.constantFrom("\n", "\r\n"),
    fc.integer({ min: 1, max: 200 }),
    async (cells, lineEnd, size) => {
      const lines = cells.map(([a, b, n]) => `"${a.replaceAll('"', '""')}","${b.replaceAll('"', '""')}",${n}`);
      const csv = ["a,b,n", ...lines].join(lineEnd);
      expect(await recordsOf(scratchFile(csv), { size, header: true })).toEqual(
        parse(csv, { columns: true, record_delimiter: lineEnd }),
      );
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 100 });
});

test("workers read a large file's parts, in order", async () => {
  const rows = Array.from({ length: 30_000 }, (_, n) => ({ n: String(n), note: `line one\n${n},"two"` }));
  const path = scratchFile(`n,note\n${rows.map(({ n, note }) => `${n},"${note.replaceAll('"', '""')}"\n`).join("")}`);
  const parts = await testPool().run(readingTask(), { parts: splitFile(path) });
  expect(parts.length).toBeGreaterThan(4);
  expect(parts.flat()).toEqual(rows);
});

test("a record may be longer than a part and a batch", async () => {
  const long = "x\n".repeat(200_000);
  expect(await recordsOf(scratchFile(`k,v\na,1\n"${long}",2\n`), { size: 100 })).toEqual([
    { k: "a", v: "1" },
    { k: long, v: "2" },
  ]);
});

test("columns are chosen by name or number, and several files are matched by name", async () => {
  const files = [scratchFile("k,v,w\na,1,x\n"), scratchFile("W;V;K\ny;2;b\n")];
  expect(await recordsOf(files, { columns: ["V", "1"] })).toEqual([
    { V: "1", 1: "a" },
    { V: "2", 1: "b" },
  ]);
});

test("no column is lost to a repeated or special name", async () => {
  const [record] = await recordsOf(scratchFile("a,a,__proto__\n1,2,3\n"));
  expect(Object.entries(record)).toEqual([
    ["a", "1"],
    ["a_2", "2"],
    ["__proto__", "3"],
  ]);
});

test("gzip, other encodings and streams travel inside their parts", async () => {
  const csv = "k,v\né,1\nb,2";
  const inputs = [
    scratchFile(gzipSync(csv), "input.csv.gz"),
    scratchFile(Buffer.from(`\ufeff${csv}`, "utf16le")),
    Readable.from([csv]),
  ];
  for (const input of inputs)
    expect(await recordsOf(input, { size: 3 })).toEqual([
      { k: "é", v: "1" },
      { k: "b", v: "2" },
    ]);
});

test("JSON Lines come whole, or as the text of chosen paths", async () => {
  const path = scratchFile('{"a":{"b":1},"c":[true]}\r\n\r\n{"a":{"b":"x"}}\r\n', "input.jsonl");
  expect(await recordsOf(path)).toEqual([{ a: { b: 1 }, c: [true] }, { a: { b: "x" } }]);
  expect(await recordsOf(path, { columns: "a.b" })).toEqual([{ "a.b": "1" }, { "a.b": "x" }]);
});

test("a bad record fails the job with its line", async () => {
  const path = scratchFile(`k,v\n${'"a\nb",1\n'.repeat(20_000)}oops\n`);
  const error = await failureOf(testPool().run(readingTask(), { parts: splitFile(path) }));
  expect(error.cause).toMatchObject({ code: "BAD_RECORD", position: { file: path, line: 40_002 } });
});

test("a quote that is never closed is refused, at the limit if the file is long", async () => {
  const failure = (rest) => failureOf(recordsOf(scratchFile(`k,v\na,1\n"b,${rest}`)));
  expect(await failure("2\n")).toMatchObject({ code: "BAD_RECORD", position: { line: 3 } });
  expect(await failure("2\n".repeat(9 * 2 ** 20))).toMatchObject({ code: "LIMIT_EXCEEDED", position: { line: 3 } });
});

test("the scorer example scores each region", () => {
  const path = scratchFile('region,amount,note\nwest,7,\n"east, far",1,"a gift,\nwrapped"\nwest,15.5,\n');
  const output = execFileSync(process.execPath, ["--import", "tsx", "examples/pool-score.ts", path], {
    cwd: ROOT,
    encoding: "utf8",
  });
  expect(output).toBe("east, far: 11\nwest: 7\n");
});

test("a path in the place of a part is refused", () => {
  expect(() => [...readRecords(scratchFile("k\na\n"))]).toThrow("splitFile");
});
