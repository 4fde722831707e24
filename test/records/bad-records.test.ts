import { readFileSync } from "node:fs";
import { join } from "node:path";
import { aggregate } from "millrace";
import { expect, test } from "vitest";
import { aggOf, failureOf, poolOf } from "../aggregate/support.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";

const MIB = 2 ** 20;

test.each([3, 1000])("skipped records are counted, and kept in order, with chunks of %i", async (chunkSize) => {
  const rejects = join(scratchFolder(), "rejects.csv");
  const notices = [];
  const rows = await aggregate(scratchFile('k,v,w\na,1,1\n"b\nc",2,x\nd\ne,4,4\nf,8,8,8\n'), {
    select: { n: "count()", v: "sum(v)", w: "sum(w)" },
    rejects,
    chunkSize,
    executor: poolOf(2),
    onNotice: (notice) => notices.push(notice),
  });
  expect(rows).toEqual([{ n: 2, v: 5, w: 5 }]);
  expect(notices).toMatchObject([{ kind: "skipped-records", count: 3 }]);
  expect(readFileSync(rejects, "utf8")).toBe('k,v,w\n"b\nc",2,x\nd\nf,8,8,8\n');
});

test("rejects never replace an input", async () => {
  const file = scratchFile("k,v\na,x\n");
  expect((await failureOf(aggregate(file, { select: "sum(v)", rejects: file }))).code).toBe("INVALID_OPTION");
  expect(readFileSync(file, "utf8")).toBe("k,v\na,x\n");
});

test("a record may have up to 16 MiB", async () => {
  const withNote = (bytes) => `v,note\n1,a\n2,"${"x".repeat(bytes)}"\n4,b\n`;
  expect(await aggOf(withNote(15 * MIB), { select: "sum(v)" })).toBe("7\n");
  const error = await failureOf(aggOf(withNote(17 * MIB), { select: "sum(v)" }));
  expect(error).toMatchObject({ code: "LIMIT_EXCEEDED", position: { line: 3 } });
});

test("an unclosed quote in an endless stream is refused", async () => {
  async function* endless() {
    yield 'k,v\na,1\nb,2\n"c,3\n';
    for (const rows = Buffer.from("d,4\n".repeat(MIB / 4)); ; ) yield rows;
  }
  expect(await failureOf(aggregate(endless()))).toMatchObject({ code: "LIMIT_EXCEEDED", position: { line: 4 } });
});

test("a table may have up to 65,536 columns", async () => {
  const wide = (length) => ["c", ""].map((prefix) => `${Array.from({ length }, (_, n) => prefix + n)}\n`).join("");
  expect(await aggOf(wide(65_536), { select: "sum(c65535)" })).toBe("65535\n");
  expect((await failureOf(aggOf(wide(65_537)))).code).toBe("LIMIT_EXCEEDED");
});

test("an unknown column lists the nearest names", async () => {
  const error = await failureOf(aggOf("a,b,c,d,e,f,amount\n1,2,3,4,5,6,7\n", { select: "sum(amuont)" }));
  expect(error).toMatchObject({ code: "UNKNOWN_COLUMN", position: { column: "amuont" } });
  expect(error.message).toMatch('the nearest names are "amount"');
  expect((await failureOf(aggOf("k,v\na,1\n", { by: "3" }))).message).toMatch("from 1 to 2");
  expect((await failureOf(aggOf("k,k\na,1\n", { by: "k" }))).message).toMatch("give its number, 1 or 2");
});
