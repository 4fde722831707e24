import { expect, test } from "vitest";
import { isSlower, median } from "../bench/against/verdict.js";
import { sameObjects, sameRows } from "../bench/files/compare.js";
import { scratchFile } from "./support/scratch.js";

test("a row is slower than another commit's once its median loses a twentieth plus 25 ms", () => {
  expect([median([100, 9, 20]), median([100, 9, 20, 30])]).toEqual([20, 25]);
  expect([900, 1075, 1076].map((ms) => isSlower(ms, 1000))).toEqual([false, false, true]);
});

test.each([
  ["a,0.3\n", '"a",0.30000000000000004\n', true],
  [",12\n", '"",12.0\n', true],
  ["a,0.3\n", "a,0.31\n", false],
  ["a,\n", "a,0\n", false],
  ["a,1\n", "a,1,1\n", false],
  ["a,1\n", "a,1\nb,2\n", false],
  ["", "", false],
])("the CSV rows %j and %j agree: %s", async (ours, theirs, expected) => {
  expect(await sameRows(scratchFile(`k,v\n${ours}`), scratchFile(`key,value\n${theirs}`))).toBe(expected);
});

test.each([
  ['{"a":12,"b":""}', '{"a":12.0,"b":null}', true],
  ['{"a":"12"}', '{"a":12}', false],
  ['{"a":0}', '{"a":null}', false],
  ['{"a":1}', '{"a":1,"b":2}', false],
])("the JSON lines %s and %s agree: %s", async (ours, theirs, expected) => {
  expect(await sameObjects(scratchFile(ours), scratchFile(theirs))).toBe(expected);
});
