import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";

test("the example stores every good row", () => {
  expect(execFileSync(process.execPath, ["examples/batch-rows.mjs"], { encoding: "utf8" }).split("\n")).toEqual([
    "the write failed: connection reset",
    "dead letter -30: an amount must not be negative",
    "stored 10, 20, 40, 50",
    "",
  ]);
});
