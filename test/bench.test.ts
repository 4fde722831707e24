import { expect, test } from "vitest";
import { isSlower, median } from "../bench/against/verdict.js";

test("a row is slower than another commit's once its median loses a twentieth plus 25 ms", () => {
  expect([median([100, 9, 20]), median([100, 9, 20, 30])]).toEqual([20, 25]);
  expect([900, 1075, 1076].map((ms) => isSlower(ms, 1000))).toEqual([false, false, true]);
});
