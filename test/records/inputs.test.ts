import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { aggregate } from "millrace";
import { describe, expect, test } from "vitest";
import { aggOf, failureOf } from "../aggregate/support.js";
import { millrace } from "../support/cli.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";

const SUM = { by: "k", select: "sum(v)" };
const LONG = `k,v\n${Array.from({ length: 100_000 }, (_, n) => `${"ab"[n % 2]},${n}\n`).join("")}`;
const LONG_SUMS = "a,2499950000\nb,2500000000\n";

describe("JSON Lines", () => {
  const ofJson = (lines, options) => aggOf(lines.join("\n"), options, "input.jsonl");

  test("paths, in any key order, with missing values and null", async () => {
    const lines = [
      '{"a":{"k":"x"},"v":1}',
      '{ "v" : 2, "a" : { "z":[{"k":0}], "k":"x" } }',
      "",
      '{"a":null,"v":"4"}',
      '{"a.k":"x","v":null}',
    ];
    expect(await ofJson(lines, { by: "a.k", select: "count(), sum(v)" })).toBe(",1,4\nx,3,3\n");
  });

  test("array elements, and values that are not scalars", async () => {
    expect(await ofJson(['{"a":[7,true]}'], { by: "a.1, a" })).toBe('true,"[7,true]",1\n');
  });

  test("escapes in keys and values", async () => {
    const lines = [String.raw`{"\u006b":"\u00e9\"\ud83d\udce6\/","v":1}`, String.raw`{"k":"é\"📦/","v":2}`];
    expect(await ofJson(lines, SUM)).toBe('"é""📦/",3\n');
  });

  test("a key that first appears late is found, and one that never does is an error", async () => {
    const lines = [...Array(20_000).fill('{"a":1}'), '{"late":5}'];
    expect(await ofJson(lines, { select: "sum(late)" })).toBe("5\n");
    expect((await failureOf(ofJson(lines, { select: "sum(never)" }))).code).toBe("UNKNOWN_COLUMN");
  });

  test("a malformed line is an error, even where no column is in use", async () => {
    const error = await failureOf(ofJson(['{"v":1}', '{"v":2,"x":[1,]}'], { select: "sum(v)" }));
    expect(error).toMatchObject({ code: "BAD_RECORD", position: { line: 2 } });
  });

  test("numbers have a decimal point, whatever the strings beside them hold", async () => {
    const lines = ['{"v":1.234,"w":"1,5"}'];
    expect((await failureOf(ofJson(lines, { select: "sum(v), sum(w)" }))).position.column).toBe("w");
    expect((await failureOf(ofJson(lines, { select: "sum(v)", decimal: "," }))).code).toBe("INVALID_OPTION");
  });

  test("nesting has a limit", async () => {
    const nested = (depth) => [`{"v":1,"x":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`];
    expect(await ofJson(nested(512), { select: "sum(v)" })).toBe("1\n");
    for (const depth of [514, 200_000]) expect((await failureOf(ofJson(nested(depth)))).code).toBe("LIMIT_EXCEEDED");
  });
});

test("plain lines have fields between blanks, and column 0 is the whole line", async () => {
  const log = 'GET  /a 5\n\tPUT /b 7\r\nGET  /a 5\n"odd\n';
  expect(await aggOf(log, { by: "2", select: "sum(3)" }, "app.log")).toBe(",\n/a,10\n/b,7\n");
  expect(await aggOf("a, b\nc, d\na, b\n", { by: "0" }, "words")).toBe('"a, b",2\n"c, d",1\n');
});

describe("gzip", () => {
  test("is found by content, with any number of members", async () => {
    const members = Buffer.concat([gzipSync(LONG.slice(0, 1001)), gzipSync(LONG.slice(1001))]);
    expect(await aggOf(members, SUM, "input")).toBe(LONG_SUMS);
  });

  test.each([20, -4, -5000])("cut off at %i is an error, even when bad records are skipped", async (end) => {
    const error = await failureOf(aggOf(gzipSync(LONG).subarray(0, end), { ...SUM, onError: "skip" }, "input.csv.gz"));
    expect(error.code).toBe("DAMAGED");
  });
});

test("globs are expanded in name order, beside URLs and streams", async () => {
  const folder = scratchFolder();
  for (const name of ["b.csv", "a.csv", "c.txt"]) writeFileSync(join(folder, name), `k,v\n${name},1\n`);
  const select = { first: "first(k)", last: "last(k)", n: "count()" };
  expect(await aggregate(join(folder, "*.csv"), { select })).toEqual([{ first: "a.csv", last: "b.csv", n: 2 }]);
  const mixed = [pathToFileURL(join(folder, "c.txt")), scratchFile(""), Readable.from(["v,k\n1,", "s\n"])];
  expect(await aggregate(mixed, { select })).toEqual([{ first: "c.txt", last: "s", n: 2 }]);
  expect((await failureOf(aggregate(join(folder, "*.tsv")))).code).toBe("NOT_FOUND");
});

test.each([
  ["plain", LONG],
  ["gzipped", gzipSync(LONG)],
])("standard input, %s", (_, input) => {
  const result = millrace(["agg", "--by", "k", "--select", "sum(v)"], { input });
  expect(result).toEqual({ status: 0, stdout: `k,sum(v)\n${LONG_SUMS}`, stderr: "" });
});

test("encodings", async () => {
  const latin = Buffer.from("k,v\ncaf\xe9,1\n", "latin1");
  expect(await aggOf(latin, { ...SUM, encoding: "windows-1252" })).toBe("café,1\n");
  expect(await aggOf(latin, { select: "sum(v)" })).toBe("1\n");
  expect(await aggOf(Buffer.from("\ufeffk,v\n📦,1\n", "utf16le").swap16(), SUM)).toBe("📦,1\n");
  expect((await failureOf(aggOf(Buffer.from("k,v\nabc,1\n", "utf16le"), SUM))).message).toMatch("--encoding utf-16le");
});
