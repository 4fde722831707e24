import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { rows } from "millrace";
import { describe, expect, test } from "vitest";
import { poolOf } from "../aggregate/support.js";
import { failureOf } from "../inputs/support.js";
import { millrace } from "../support/cli.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { lines, rowsText, streamOf } from "./support.js";

const COUNT = 6000;
const INPUTS = {
  "a file": (text) => scratchFile(text),
  gzip: (text) => scratchFile(gzipSync(text), "input.csv.gz"),
  "a stream": (text) => streamOf(text, 1009),
};
const SPLITS = [
  [1, undefined],
  [2, 4096],
  [3, 257],
];
const splits = () => SPLITS.map(([threads, chunkSize]) => ({ executor: poolOf(threads), chunkSize }));

/** Some notes hold what looks like another record. */
const record = (id) => `${id},${id % 7},${id % 5 === 0 ? `"é\n${id},1,""x"""` : "plain"}\n`;
const IDS = Array.from({ length: COUNT }, (_, id) => id);
const TABLE = `id,k,note\n${IDS.map(record).join("")}`;

describe.each(Object.entries(INPUTS))("from %s, however it is split", (_, inputOf) => {
  test.each([
    [0, undefined],
    [0, 0],
    [0, 1],
    [255, 257],
    [3000, 1500],
    [5000, 1000],
    [COUNT, 5],
  ])("offset %s and limit %s give those records in order", async (offset, limit) => {
    const kept = IDS.filter((id) => id % 7 !== 3)
      .slice(offset)
      .slice(0, limit);
    for (const split of splits()) {
      const options = { ...split, where: "k != 3", offset, limit };
      expect(await rowsText(inputOf(TABLE), options)).toEqual({
        text: `id,k,note\n${kept.map(record).join("")}`,
        rowCount: kept.length,
        skippedCount: 0,
      });
      const { text } = await rowsText(inputOf(TABLE), { ...options, select: "id * 2 as twice", format: "jsonl" });
      expect(text).toBe(kept.map((id) => `{"twice":${id * 2}}\n`).join(""));
    }
  });

  test.each([
    ["too few fields", "oops"],
    ["no number", "100,oops"],
  ])("a record with %s is an error only within the limit", async (_, bad) => {
    const table = `id,v\n${lines(COUNT, (id) => (id === 100 || id === 4000 ? bad : `${id},1`))}`;
    for (const split of splits()) {
      const options = { ...split, select: "id + v as next", offset: 10 };
      const { text } = await rowsText(inputOf(table), { ...options, limit: 90 });
      expect(text).toBe(`next\n${lines(90, (n) => n + 11)}`);
      const error = await failureOf(rowsText(inputOf(table), { ...options, limit: 91 }));
      expect(error).toMatchObject({ code: "BAD_RECORD", position: { line: 102 } });
    }
  });

  test.each([undefined, 2000])("with limit %s, the skipped records are those before the last row", async (limit) => {
    const isBad = (id) => id % 97 === 50;
    const line = (id) => (!isBad(id) ? `${id},1` : id % 2 ? `short ${id}` : `${id},oops`);
    const good = IDS.filter((id) => !isBad(id)).slice(0, limit);
    const bad = IDS.filter((id) => isBad(id) && id < good.at(-1));
    for (const split of splits()) {
      const rejects = join(scratchFolder(), "rejects.csv");
      const input = inputOf(`id,v\n${lines(COUNT, line)}`);
      expect(await rowsText(input, { ...split, select: "id * v as id", limit, rejects })).toEqual({
        text: `id\n${good.join("\n")}\n`,
        rowCount: good.length,
        skippedCount: bad.length,
      });
      expect(readFileSync(rejects, "utf8")).toBe(`id,v\n${bad.map(line).join("\n")}\n`);
    }
  });
});

test("offset and limit count across inputs of every kind", async () => {
  for (const split of splits()) {
    const inputs = Object.values(INPUTS).map((inputOf) => inputOf(TABLE));
    const found = await rows(inputs, { ...split, select: "id::int as id", offset: COUNT - 2, limit: COUNT + 4 });
    expect(found.map(({ id }) => id)).toEqual([...IDS.slice(-2), ...IDS, 0, 1]);
  }
});

test.each(["1", "3"])("the command gives the same bytes from a pipe with --threads %s", (threads) => {
  const args = ["rows", "--offset", "2500", "--limit", "3000", "--threads", threads, "--chunk-size", "1K"];
  const stdout = `id,k,note\n${IDS.slice(2500, 5500).map(record).join("")}`;
  for (const input of [TABLE, gzipSync(TABLE)])
    expect(millrace(args, { input })).toEqual({ status: 0, stdout, stderr: "" });
});
