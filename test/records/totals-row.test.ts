import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { mergeFiles, readRecords, sortFiles, splitFile } from "millrace";
import { describe, expect, test } from "vitest";
import { aggOf, aggText, collector, failureOf } from "../aggregate/support.js";
import { scratchFile } from "../support/scratch.js";

const SUM = { select: "count(), sum(n)" };
const LONG = `k,n\n${"a,1\n".repeat(3000)}`;

const ORIGINS = {
  "a file": (text) => scratchFile(text),
  gzip: (text) => scratchFile(gzipSync(text), "input.csv.gz"),
  "a stream": (text) => Readable.from(text.match(/.{1,1001}/gs)),
};

describe.each(Object.entries(ORIGINS))("a last row of totals in %s", (_, inputOf) => {
  const input = () => inputOf(`${LONG}Total,3000\n`);

  test("is an error until it is skipped or kept", async () => {
    const error = await failureOf(aggText(input(), SUM));
    expect(error.code).toBe("AMBIGUOUS_INPUT");
    expect(error.message).toMatch(/ends in "Total,3000".*--totals skip.*--totals keep/);
    expect(await aggText(input(), { ...SUM, totals: "skip" })).toMatch(/\n3000,3000\n$/);
    expect(await aggText(input(), { ...SUM, totals: "keep" })).toMatch(/\n3001,6000\n$/);
  });

  test.each([sortFiles, mergeFiles])("is left out of %o", async (order) => {
    const { output, text } = collector();
    await order(input(), { by: "k", totals: "skip", output });
    expect(text()).toBe(LONG);
  });

  test("is in no part of a split", async () => {
    const keys = [];
    for await (const part of splitFile(input(), { totals: "skip", size: 5000 })(1))
      for (const batch of readRecords(part)) keys.push(...batch.map(({ k }) => k));
    expect(keys).toEqual(Array(3000).fill("a"));
  });
});

test.each([
  ["blank rows below it", "k,v,n\r\na,x,1\r\nb,y,2\r\nTOTAL:,,3\r\n,,\r\n\r\n"],
  ["quotes and no line end", 'k,v,n\na,x,1\nb,y,2\n"","Grand total","3"'],
  ["an exponent", "k,v,n\na,x,1\nb,y,2\nTotal,1.2E+11,3\n"],
  ["a comment below it", "k,v,n\na,x,1\nb,y,2\nTotal,,3\n# exported\n"],
  ["another language and delimiter", "k|v|n\na|x|1\nb|y|2\nИтого|100%|3\n"],
])("totals are found with %s", async (_, content) => {
  expect((await failureOf(aggOf(content, { ...SUM, comment: "#" }))).code).toBe("AMBIGUOUS_INPUT");
  expect(await aggOf(content, { ...SUM, comment: "#", totals: "skip" })).toBe("2,3\n");
});

test.each([
  ["a label that other rows have", "k,n\ntotal,1\nused,2\ntotal,3\n"],
  ["text beside the label", "k,v,n\na,x,1\nb,y,2\nTotal,France,3\n"],
  ["a label and colon that other rows have", "k,n\nTotal:,1\nused,2\nTotal:,3\n"],
  ["text of another script beside the label", "k,v,n\na,x,1\nb,y,2\nTotal,Франция,3\n"],
  ["a line in a quoted field", 'n,k\n1,a\n2,b\n3,"c\nTotal,5\n"\n'],
  ["a longer name", "k,n\na,1\nb,2\nTotal Energies,3\n"],
  ["the end of a quoted field", 'n,k\n1,a\n2,b\n3,"c\nTotal,5"\n'],
])("%s is a record, even with skip", async (_, content) => {
  expect(await aggOf(content, { ...SUM, totals: "skip" })).toBe("3,6\n");
});

test("a label that sorting has moved to the end is a record", async () => {
  expect(await aggOf(`${LONG}total,1\ntotal,1\n`, SUM)).toBe("3002,3002\n");
});

test("skipped totals do not make a column of numbers look like text", async () => {
  const { output, text } = collector();
  await sortFiles(scratchFile("id,n\n10,1\n9,2\n100,3\nTotal,6\n"), { by: "id", totals: "skip", output });
  expect(text()).toBe("id,n\n9,2\n10,1\n100,3\n");
});

test.each([1, 2, 3, 7, 4095, 4097])("a stream in pieces of %i loses only its totals", async (size) => {
  const records = `k,n\n${"a,1\r\n".repeat(14_000)}b,${"2".repeat(5000)}\r\nc,3\r\n`;
  const pieces = `${records},\r\nTotal,6\r\n,\r\n`.match(new RegExp(`.{1,${size}}`, "gs"));
  const { output, text } = collector();
  await mergeFiles(Readable.from(pieces), { by: "k", totals: "skip", output });
  expect(text().replaceAll("\r", "")).toBe(records.replaceAll("\r", ""));
});
