import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { ROOT } from "./support.js";

test("a task's types reach the caller", () => {
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target esnext --types node";
  const args = ["node_modules/typescript/bin/tsc", ...flags.split(" "), "test/pool/types.check.ts"];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd: ROOT, encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});
