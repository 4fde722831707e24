// Small inputs of the kinds that go wrong in tools like this, each cut into chunks at every size.
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { scratchFile } from "../support/scratch.js";
import { aggText, failureOf, poolOf } from "./support.js";

const SUM = { by: "k", select: "sum(v)" };
const MANY = `k,v\n${"a,2\n".repeat(5000)}`;

const RESULTS = [
  ["quoted text that looks like rows", 'k,v,n\na,1,"x\nb,9,y\nb,9,z"\nb,2,w\n', SUM, "a,1\nb,2\n"],
  ["a quote inside a bare field", 'k,v\n3" nail,1\nbolt,2\n5" nail,4\n', { select: "count(), sum(v)" }, "3,7\n"],
  ["two quotes inside a bare field", 'k,v\n3"" x,1\n"a""",2\n', SUM, '"3"""" x",1\n"a""",2\n'],
  ["a byte order mark in each of two files", ['\uFEFF"k",v\na,1\n', '\uFEFF"k",v\na,1\n'], SUM, "a,2\n"],
  ["CRLF and no last line end", "v,k\r\n1,a\r\n2,a", SUM, "a,3\n"],
  ["CR, LF and CRLF mixed", 'v,k\r1,a\r\n2,"a"\n4,a\r8,"x\r\ny"\r', SUM, 'a,7\n"x\r\ny",8\n'],
  ["an empty last field", "k,v\na,1\nb,", { select: "count(), count(v)" }, "2,1\n"],
  ["a character cut by a chunk", "k,v\n€,1\n€,2\n", SUM, "€,3\n"],
  ["a scale that changes late", `${MANY}a,0.25\n`, SUM, "a,10000.25\n"],
  ["leading zeros", "k,v\n007,010\n7,09\n", SUM, "007,10\n7,9\n"],
  ["decimal commas", "k;v\na;1,5\na;2,25\n", SUM, "a,3.75\n"],
  ["float drift", "k,v\na,1.1\na,2.2\nb,1e16\nb,1\nb,-1e16\n", SUM, "a,3.3\nb,1\n"],
  ["NA as a key", "k,v\nNA,1\n,2\nNA,\n", { by: "k", select: "count(), mean(v), sum(v)" }, ",1,2,2\nNA,2,1,1\n"],
  ["files with their columns in another order", ["k,v\na,1\n", "V;K\n2;a\n"], SUM, "a,3\n"],
  ["comments with quotes in them", 'k,v\n#a,"b\na,"1"\n#,\n"x\n#y",2\n', { ...SUM, comment: "#" }, 'a,1\n"x\n#y",2\n'],
  ["spaces around quoted fields", 'k, v\n "a,b" , 1\n"a,b",  "2"\n', SUM, '"a,b",3\n'],
  [
    "big integers in JSON",
    '{"id":9007199254740993}\n{"id":9007199254740992}\n',
    { select: "distinct(id), sum(id)", inputFormat: "jsonl" },
    "2,18014398509481985\n",
  ],
  ["U+2028 inside a JSON string", '{"k":"p\u2028q","v":1}\n', { inputFormat: "jsonl" }, "1\n"],
];

const FAILURES = [
  ["a quote never closed", 'k,v\n"a,1\nb,2\n', { line: 2 }, /never closed/],
  ["a row too short or too long", "k,v\na,1\nb\nc,3,4\n", { line: 3 }, /"b" has 1 field, not 2/],
  ["text that turns up late", `${MANY}a,oops\n`, { line: 5002, column: "v" }, /"oops" is not a number/],
  ["a bad row after quoted line breaks", 'k,v\r\n"a\r\n\nb",1\r\nc,x\r\nd,y\r\n', { line: 5, column: "v" }, /"x"/],
  ["text after a closing quote", 'k,v\na,1\n"b"c,2\n', { line: 3 }, /follows a closing quote/],
  ["only numbers like 1,234", "k;v\na;1,234\na;2,345\n", {}, /--decimal/],
  ["bytes that are not UTF-8", Buffer.from("k,v\na,1\ncaf\xe9,2\n", "latin1"), { line: 3, column: "k" }, /--encoding/],
];

function chunkSizes(contents) {
  const length = Math.max(...contents.map((content) => Buffer.byteLength(content)));
  return length > 100 ? [7, 64, 1000, 4096, length] : Array.from({ length }, (_, size) => size + 1);
}

const WAYS = {
  file: (content) => scratchFile(content),
  stream: (content) => Readable.from([...Buffer.from(content)].map((byte) => Buffer.of(byte))),
};

describe.each([
  [1, "file"],
  [2, "file"],
  [7, "file"],
  [2, "stream"],
])("on %i threads, from a %s", (threads, way) => {
  test.each(RESULTS)("%s", async (_, given, options, expected) => {
    const contents = [given].flat();
    for (const chunkSize of chunkSizes(contents)) {
      const text = await aggText(contents.map(WAYS[way]), { ...options, chunkSize, executor: poolOf(threads) });
      expect(text.slice(text.indexOf("\n") + 1), `chunks of ${chunkSize}`).toBe(expected);
    }
  });

  test.each(FAILURES)("%s", async (_, content, position, message) => {
    for (const chunkSize of chunkSizes([content])) {
      const error = await failureOf(aggText(WAYS[way](content), { ...SUM, chunkSize, executor: poolOf(threads) }));
      expect(error.message, `chunks of ${chunkSize}`).toMatch(message);
      expect(error.position, `chunks of ${chunkSize}`).toMatchObject(position);
    }
  });
});
