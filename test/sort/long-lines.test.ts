import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync } from "node:fs";
import { Writable } from "node:stream";
import { sortFiles } from "millrace";
import { expect, test } from "vitest";
import { CLI, millrace } from "../support/cli.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { failureOf, files, lines, merged, poolOf, seeded, sorted } from "./support.js";

const MIB = 2 ** 20;
const hashOf = (text) => createHash("sha256").update(text).digest("hex");

/** Short lines, and long ones that are equal or differ only at their start or their end. */
function mixedLines(seed) {
  const random = seeded(seed);
  const longLine = () => `k${random(2)}${"x".repeat([300_000, 700_000, 1_800_000][random(3)])}${random(3)}`;
  return Array.from({ length: 3000 }, () => (random(100) ? `k${random(900)}` : longLine()));
}

test.each([
  ["one thread", () => ({ memory: "4M", threads: 1 })],
  ["three threads", () => ({ memory: "4M", threads: 3 })],
  ["much memory", () => ({ memory: "2G", threads: 2 })],
  ["a given pool", () => ({ memory: "4M", executor: poolOf(2) })],
])("long lines are sorted and merged with %s", async (_, resources) => {
  const all = mixedLines(1);
  const inOrder = all.toSorted();
  const options = { inputFormat: "lines", tmp: scratchFolder(), ...resources() };
  const input = files({ "a.txt": lines(all) });
  const expectLines = (text, expected) => expect(hashOf(text)).toBe(hashOf(lines(expected)));
  expectLines(await sorted(input, options), inOrder);
  expectLines(await sorted(input, { ...options, unique: true }), [...new Set(inOrder)]);
  expectLines(await sorted(input, { ...options, offset: 5, limit: 400 }), inOrder.slice(5, 405));
  const thirds = [0, 1, 2].map((file) => [`${file}.txt`, lines(inOrder.filter((_, line) => line % 3 === file))]);
  expectLines(await merged(Object.fromEntries(thirds), options), inOrder);
  expect(readdirSync(options.tmp)).toEqual([]);
});

test("long records with equal keys keep their order through many passes", () => {
  const records = mixedLines(2).map((line, place) => `${place % 7},${line}`);
  const input = scratchFile(lines(["n,text", ...records]));
  const { stdout } = millrace(["sort", input, "--by", "n", "--memory", "2M", "--threads", "3"]);
  expect(hashOf(stdout)).toBe(hashOf(lines(["n,text", ...records.toSorted((a, b) => a[0] - b[0])])));
});

test("a sort of long lines can be aborted while it writes", async () => {
  const controller = new AbortController();
  const tmp = scratchFolder();
  const output = new Writable({ write: () => controller.abort() });
  const options = { inputFormat: "lines", memory: "4M", tmp, output, signal: controller.signal };
  expect((await failureOf(sortFiles(files({ "a.txt": lines(mixedLines(3)) }), options))).code).toBe("ABORTED");
  expect(readdirSync(tmp)).toEqual([]);
});

test.runIf(process.platform === "linux").each([4, 15])("lines of %i MiB are sorted within the memory bound", (size) => {
  const input = scratchFile("a short line\n".repeat(9000), "input.txt");
  for (let line = 0; line < 100 / size; line++) appendFileSync(input, `${"x".repeat(size * MIB)}${(line * 7) % 10}\n`);
  // Unlike maxRSS, this leaves out the memory of the process that started it.
  const report = `process.on("exit", () => fs.writeFileSync(${JSON.stringify(`${input}.status`)}, fs.readFileSync("/proc/self/status")));`;
  const hook = scratchFile(`const fs = require("node:fs");${report}`, "hook.cjs");
  const args = ["-r", hook, CLI, "sort", input, "--memory", "12M", "--threads", "2", "-o", "/dev/null"];
  expect(spawnSync(process.execPath, args).status).toBe(0);
  const peakKib = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`${input}.status`, "utf8"))[1]);
  expect(peakKib / 1024).toBeLessThan(12 + 100 + 4 * size);
});
