import { aggregate, rows } from "millrace";
import { expect, test } from "vitest";
import { failureOf } from "../inputs/support.js";
import { scratchFile } from "../support/scratch.js";

const TABLE = `id,name,at
1,O'Brien,2026-01-01T10:00:00Z
2,"say ""hi"", $id",2026-01-01T12:00:00.5+01:00
3,,2026-03-01T00:00:00Z
10,x' or '1' = '1,
`;

test.each([
  ["name = $p", "O'Brien", [1]],
  ["name = $p", 'say "hi", $id', [2]],
  ["name = $p", "x' or '1' = '1", [10]],
  ["name = $p", "name", []],
  ["id > $p", 2.5, [3, 10]],
  ["id = $p", 10n, [10]],
  ["id in $p", [1, 10, 99], [1, 10]],
  ["id in ($p)", [2, 3], [2, 3]],
  ["name in $p", ["O'Brien", "a,b", null], [1]],
  ["id in $p", [], []],
  ["id not in $p", [], [1, 2, 3, 10]],
  ["at = $p", new Date("2026-01-01T11:00:00.500Z"), [2]],
  ["at > $p", new Date("2026-01-01T10:00:00Z"), [2, 3]],
  ["at in $p", [new Date("2026-03-01T00:00:00Z")], [3]],
  ["name = $p", null, []],
  ["$p is null or id = $p", null, [1, 2, 3, 10]],
  ["(id > 2) = $p", true, [3, 10]],
])("%s with %o", async (where, p, ids) => {
  const found = await rows(scratchFile(TABLE), { where, params: { p }, select: "id::int as id" });
  expect(found.map(({ id }) => id)).toEqual(ids);
});

test("a parameter keeps its type in the result", async () => {
  const params = { text: `'a', "b"`, number: 1.5, truth: false, none: null, time: new Date("2026-01-01T10:00:00Z") };
  const select = Object.keys(params).map((name) => `$${name} as ${name}`);
  expect(await rows(scratchFile(TABLE), { select, params, limit: 1 })).toEqual([
    { ...params, time: "2026-01-01T10:00:00Z" },
  ]);
});

test("keys, statistics and having take parameters", async () => {
  const options = { by: "id > $cut as high", select: "sum(id * $rate) as total", having: "total > $least" };
  expect(await aggregate(scratchFile(TABLE), { ...options, params: { cut: 2, rate: 0.1, least: 1 } })).toEqual([
    { high: true, total: 1.3 },
  ]);
});

test.each([{}, { p: undefined }, { p: {} }, { p: [1] }, { p: new Date(Number.NaN) }])(
  "%o gives no value to compare with, and the error names the parameter",
  async (params) => {
    const error = await failureOf(rows(scratchFile(TABLE), { where: "id = $p", params }));
    expect(error).toMatchObject({ name: "MillraceError", message: expect.stringMatching(/\$p|params\.p/) });
  },
);
