import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

test("callers' types reach results and callbacks, as the files in test/types expect", () => {
  const cwd = fileURLToPath(new URL("..", import.meta.url));
  const args = ["node_modules/typescript/bin/tsc", "-p", "test/types"];
  const { status, stdout } = spawnSync(process.execPath, args, { cwd, encoding: "utf8" });
  expect({ status, stdout }).toEqual({ status: 0, stdout: "" });
});
