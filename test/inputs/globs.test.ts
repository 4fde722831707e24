import { spawnSync } from "node:child_process";
import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { aggregate } from "millrace";
import { expect, onTestFinished, test } from "vitest";
import { CLI } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { failureOf } from "./support.js";

function folderWith(...names) {
  const folder = scratchFolder();
  for (const name of names) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), "k,v\na,1\n");
  }
  return folder;
}

const count = async (pattern) => (await aggregate(pattern, { select: "count() as n" }))[0].n;

/** Root reads any folder, unless it gives up the right to. */
function countWithoutPrivilege(pattern, cwd) {
  const asUser = process.getuid() === 0 ? ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] : [];
  const [program, ...args] = [...asUser, process.execPath, CLI, "agg", pattern, "--select", "count() as n"];
  const { stdout, stderr } = spawnSync(program, args, { cwd, encoding: "utf8" });
  return stdout + stderr;
}

test.skipIf(process.platform === "win32")("an unreadable folder is an error if it could hold a match", () => {
  const folder = folderWith("d/a.csv", "d/locked/b.csv", "e/a.csv", "e/in/.hidden/b.csv");
  for (const name of ["d/locked", "e/in/.hidden"]) {
    chmodSync(join(folder, name), 0);
    onTestFinished(() => chmodSync(join(folder, name), 0o700));
  }
  for (const pattern of ["d/**/*.csv", "d/*/*.csv", "d/locked/*.csv"]) {
    expect(countWithoutPrivilege(pattern, folder)).toMatch(/cannot read the folder d\/locked\/?: permission denied/);
  }
  for (const pattern of ["d/*", "d/*.csv", "e/**/*.csv"]) expect(countWithoutPrivilege(pattern, folder)).toBe("n\n1\n");
});

test("a broken link is an error if the pattern matches it", async () => {
  const folder = folderWith("d/a.csv", "other/b.csv");
  symlinkSync("gone", join(folder, "d/x.txt"));
  symlinkSync("../other", join(folder, "d/linked"));
  expect(await count(join(folder, "d/**/*.csv"))).toBe(2);
  symlinkSync("gone", join(folder, "d/x.csv"));
  const { code, message } = await failureOf(count(join(folder, "d/**/*.csv")));
  expect([code, message]).toEqual(["NOT_FOUND", expect.stringContaining(join(folder, "d/x.csv"))]);
});

test.each([
  ["d (1)/*.csv", 2],
  ["*/b (2).csv", 1],
  ["d*/*(2).csv", 1],
  ["d [x]/*.csv", 1],
  ["d [0-9]/*.csv", 1],
  ["{d 1,d (1)}/a.csv", 2],
  ["d 1/.*.csv", 1],
  ["d 1/../*/a.csv", 3],
])("%s matches %i files", async (pattern, expected) => {
  const folder = folderWith("d (1)/a.csv", "d (1)/b (2).csv", "d [x]/a.csv", "d 1/a.csv", "d 1/.b.csv");
  expect(await count(`${folder}/${pattern}`)).toBe(expected);
});

test.runIf(process.platform === "win32")("backslashes separate folders on Windows", async () => {
  expect(await count(`${folderWith("d/e/a.csv", "d/e/b.csv")}\\d\\**\\*.csv`)).toBe(2);
});
