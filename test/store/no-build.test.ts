import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

/** An install whose rocksdb-native has no builds. Its own dependencies are found through NODE_PATH. */
function installWithoutBuilds() {
  const root = scratchFolder();
  cpSync(dirname(CLI), join(root, "dist"), { recursive: true });
  writeFileSync(join(root, "package.json"), '{"type":"module"}');
  for (const name of ["rocksdb-native", "crc-32"]) {
    const filter = (path) => !path.endsWith("prebuilds");
    cpSync(join("node_modules", name), join(root, "node_modules", name), { recursive: true, filter });
  }
  const env = { ...process.env, NODE_PATH: resolve("node_modules") };
  return {
    root,
    node: (...args) => spawnSync(process.execPath, args, { cwd: root, env, input: "", encoding: "utf8" }),
  };
}

test.each(["is missing", "does not load"])("a build that %s gets one line that names the platforms", (problem) => {
  const { root, node } = installWithoutBuilds();
  if (problem === "does not load") {
    const builds = join(root, `node_modules/rocksdb-native/prebuilds/${process.platform}-${process.arch}`);
    mkdirSync(builds, { recursive: true });
    writeFileSync(join(builds, "rocksdb-native.node"), "not a library");
  }
  const line = /^[^\n]*rocksdb-native has no build .*Linux with glibc.*macOS and Windows.*\n$/;
  const command = node("dist/cli.cjs", "store", "append", "events", "t");
  expect(command).toMatchObject({ status: 1, stderr: expect.stringMatching(line) });
  const source = `
    import { openDatabase } from "./dist/rocksdb.js";
    await openDatabase("db").catch(({ code, message }) => console.log(code, message));`;
  const { stdout } = node("--input-type=module", "-e", source);
  expect(stdout).toMatch(line);
  expect(stdout).toMatch(/^MISSING_DEPENDENCY /);
  expect(["events", "db"].filter((name) => existsSync(join(root, name)))).toEqual([]);
});
