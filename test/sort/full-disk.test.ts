import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import { sortFiles } from "millrace";
import { expect, onTestFinished, test } from "vitest";
import { files, lines } from "./support.js";

test("whichever write of a spill fails, nothing is left and the input is whole", async () => {
  const content = `k\n${lines(Array.from({ length: 2000 }, (_, row) => (row * 7919) % 2000))}`;
  const [path] = files({ "a.csv": content });
  const tmp = dirname(path);
  const { writeSync } = fs;
  let writesLeft = 0;
  let failedDescriptor = -1;
  fs.writeSync = (...parameters) => {
    if (writesLeft-- !== 0) return writeSync(...parameters);
    failedDescriptor = parameters[0];
    throw Object.assign(new Error("full"), { code: "ENOSPC" });
  };
  syncBuiltinESMExports();
  onTestFinished(() => {
    fs.writeSync = writeSync;
    syncBuiltinESMExports();
  });
  const options = { by: "k", memory: "4K", tmp, output: join(tmp, "out.csv"), threads: 1, useCallingThread: true };
  let failures = 0;
  for (; ; failures++) {
    writesLeft = failures;
    const error = await sortFiles(path, options).then(
      () => undefined,
      (thrown) => thrown,
    );
    if (!error) break;
    expect(() => fs.fstatSync(failedDescriptor)).toThrow(/EBADF/);
    expect([error.code, fs.readdirSync(tmp), fs.readFileSync(path, "utf8")]).toEqual(["DISK_FULL", ["a.csv"], content]);
  }
  expect(failures).toBeGreaterThan(10);
  expect(fs.readFileSync(options.output, "utf8")).toBe(`k\n${lines([...Array(2000).keys()])}`);
});
