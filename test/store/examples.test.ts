import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const run = (name) =>
  execFileSync(process.execPath, [fileURLToPath(new URL(`../../examples/${name}`, import.meta.url))], {
    encoding: "utf8",
  });

test("the feed example pages back and then follows", () => {
  expect(run("store-feed.js").match(/^\w+|\d+(?= chat)/gm)).toEqual([
    "Newest",
    "5",
    "4",
    "Older",
    "2",
    "1",
    "Live",
    "6",
  ]);
});

test("the key layout example merges by time", () => {
  expect(run("store-own-keys.js")).toBe(
    "attic:0900 = 18 (scan 0)\ncellar:1000 = 12 (scan 1)\nattic:1200 = 27 (scan 0)\n",
  );
});
