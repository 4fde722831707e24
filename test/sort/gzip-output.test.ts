import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync, inflateRawSync } from "node:zlib";
import { expect, test } from "vitest";
import { millrace } from "../support/cli.js";
import { scratchFile } from "../support/scratch.js";

const BLOCK_BYTES = 2 ** 18;
const hashOf = (value) => createHash("sha256").update(value).digest("hex");
/** Sorted lines of 64 bytes. */
const linesOf = (count, tailOf = (line) => hashOf(String(line))) =>
  Array.from({ length: count }, (_, line) => `k${String(line).padStart(7, "0")}${tailOf(line).slice(0, 55)}\n`).join(
    "",
  );

function pack(text, [command, ...options]) {
  const input = scratchFile(text, "input.txt");
  const output = `${input}.gz`;
  const { status, stderr } = millrace([command, input, "--input-format", "lines", "-o", output, ...options]);
  expect([status, stderr]).toEqual([0, ""]);
  return readFileSync(output);
}

test.each([0, 1, 4095, 4096, 4097, 12 * 4096, 60_000])("%i lines become one member that gzip accepts", (count) => {
  const text = linesOf(count);
  const packed = pack(text, ["sort"]);
  expect(hashOf(execFileSync("gzip", ["-dc"], { input: packed, maxBuffer: Infinity }))).toBe(hashOf(text));
  expect(hashOf(inflateRawSync(packed.subarray(10)))).toBe(hashOf(text));
});

test("the packed bytes do not depend on threads, memory or the pieces that a command writes", () => {
  const text = linesOf(80_000);
  const ways = [
    ["sort", "--threads", "1"],
    ["sort", "--threads", "3", "--memory", "1M"],
    ["merge", "--threads", "2"],
    ["rows", "--threads", "2"],
  ];
  expect(new Set(ways.map((way) => hashOf(pack(text, way)))).size).toBe(1);
});

test("a block refers to the text before it", () => {
  const text = linesOf((8 * BLOCK_BYTES) / 64, (line) => hashOf(String(line % 400)));
  const packed = pack(text, ["rows"]);
  expect(hashOf(gunzipSync(packed))).toBe(hashOf(text));
  expect(packed.length).toBeLessThan(gzipSync(text).length * 1.05);
});

test.runIf(process.platform === "linux").each([1, 80_000])("a full disk fails a job of %i lines", (count) => {
  const input = scratchFile(linesOf(count), "input.txt");
  const output = join(dirname(input), `full-${count}.gz`);
  symlinkSync("/dev/full", output);
  const { status, stderr } = millrace(["sort", input, "-o", output]);
  expect([status, stderr]).toEqual([1, expect.stringContaining(output)]);
});
