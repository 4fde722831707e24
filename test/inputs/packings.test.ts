import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { aggregate } from "millrace";
import { expect, test } from "vitest";
import { millrace } from "../support/cli.js";
import { scratchFile } from "../support/scratch.js";
import { failureOf } from "./support.js";

const [FIRST, SECOND] = [`k,v\n${"a,1\n".repeat(50_000)}`, "b,2\n"].map((text) => gzipSync(text));
const total = (input) => aggregate(input, { select: "sum(v) as v" });
/** As a file, as a stream that breaks between the pieces, and as one that breaks everywhere. */
const waysToGive = (pieces) => [
  scratchFile(Buffer.concat(pieces), "input.csv.gz"),
  Readable.from(pieces),
  Readable.from([...Buffer.concat(pieces.map((piece) => piece.subarray(0, 2000)))].map((byte) => Buffer.of(byte))),
];

test.each([1, 512, 3e6])("%i zeros between gzip members are damage, and harmless at the end", async (count) => {
  const zeros = Buffer.alloc(count);
  for (const input of waysToGive([FIRST, zeros, SECOND])) expect((await failureOf(total(input))).code).toBe("DAMAGED");
  for (const input of waysToGive([FIRST, SECOND, zeros])) expect(await total(input)).toEqual([{ v: 50_002 }]);
});

test.each(["agg", "sort", "merge", "describe"])("%s refuses zeros between gzip members", (command) => {
  const path = scratchFile(Buffer.concat([FIRST, Buffer.alloc(8), SECOND]), "input.csv.gz");
  const { status, stderr } = millrace([command, path, "--on-error", "skip"]);
  expect([status, stderr]).toEqual([1, expect.stringContaining(`${path} is a cut-off or damaged gzip file`)]);
});

test.each([
  ["bzip2", "BZh11AY&SY"],
  ["bzip2", "BZh5\x17rE8P\x90"],
  ["LZ4", "\x04\x22\x4d\x18\x64\x40\xa7"],
  ["LZ4", "\x02\x21\x4c\x18"],
  ["Zstandard", "\x50\x2a\x4d\x18\x04\0\0\0"],
  ["LZMA", "\x5d\0\0\x80\0"],
  ["lzip", "LZIP\x01"],
  ["compress", "\x1f\x9d\x90"],
  ["7z", "7z\xbc\xaf\x27\x1c"],
  ["tar", `${"a.csv".padEnd(257, "\0")}ustar  \0`],
])("%s is refused by name, in a file, on a pipe and inside gzip", async (format, signature) => {
  const bytes = Buffer.from(`${signature}k,v\na,1\n`, "latin1");
  for (const input of [scratchFile(bytes), scratchFile(gzipSync(bytes))]) {
    const { code, message } = await failureOf(aggregate(input));
    expect([code, message]).toEqual(["UNSUPPORTED_INPUT", expect.stringMatching(`(with|is a) ${format}\\b`)]);
  }
  const { status, stderr } = millrace(["sort"], { input: bytes });
  expect([status, stderr]).toEqual([1, expect.stringMatching(`(with|is a) ${format}\\b`)]);
});

test("text that only starts like a packing is read", async () => {
  expect(await total(scratchFile("BZh9,v\na,1\n"))).toEqual([{ v: 1 }]);
});
