import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { FUNCTIONS } from "../src/query/functions/table.js";

test("callers' types reach results and callbacks, as the files in test/types expect", () => {
  const cwd = fileURLToPath(new URL("..", import.meta.url));
  const args = ["node_modules/typescript/bin/tsc", "-p", "test/types"];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});

test("the row types list every function, since they take any other name for a column", () => {
  const source = readFileSync(new URL("../src/api/row-type.ts", import.meta.url), "utf8");
  const listed = [...source.matchAll(/Split<\s*"(.*?)"/g)].flatMap(([, names]) => names.split(", "));
  expect([...FUNCTIONS.keys()].filter((name) => !listed.includes(name))).toEqual([]);
});
