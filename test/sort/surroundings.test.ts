// Jobs whose streams, files and process misbehave.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, createReadStream, openSync, readdirSync, readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { aggregate, mergeFiles, sortFiles, writeAggregate } from "millrace";
import { expect, test } from "vitest";
import { threadsWithin } from "../../src/engine/workspace.js";
import { collector } from "../aggregate/support.js";
import { CLI, millrace } from "../support/cli.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { failureOf, lines, seeded } from "./support.js";

const WITH_BAD_ROW = "k,v\nb,1\nbad\na,2\n";
const RISING = lines(["k", ...Array.from({ length: 200_000 }, (_, index) => 1e6 + index)]);

test("the rejects may not replace redirected standard input", () => {
  const path = scratchFile(WITH_BAD_ROW);
  const input = openSync(path, "r");
  const result = millrace(["sort", "--by", "k", "--rejects", path], { stdio: [input, "pipe", "pipe"] });
  closeSync(input);
  expect(result).toEqual({ status: 2, stdout: "", stderr: `millrace: --rejects would replace the input ${path}\n` });
  expect(readFileSync(path, "utf8")).toBe(WITH_BAD_ROW);
});

test.each([sortFiles, writeAggregate])("the rejects of %o may not be its output", async (call) => {
  const folder = scratchFolder();
  const options = { by: "k", output: join(folder, "out.csv"), rejects: `${folder}/./out.csv` };
  expect((await failureOf(call(scratchFile(WITH_BAD_ROW), options))).message).toMatch(/are both/);
  expect(readdirSync(folder)).toEqual([]);
});

test.each([sortFiles, mergeFiles, writeAggregate])("%o fails when its output is destroyed", async (call) => {
  const output = new PassThrough();
  output.once("readable", () => setTimeout(() => output.destroy(), 20));
  expect((await failureOf(call(scratchFile(RISING), { by: "k", output }))).code).toBe("IO_FAILED");
});

test("a stream that fails before its turn fails the job", async () => {
  const inputs = () => [createReadStream(scratchFile(RISING)), createReadStream(join(scratchFolder(), "missing"))];
  expect((await failureOf(aggregate(inputs()))).code).toBe("NOT_FOUND");
  expect((await failureOf(sortFiles(inputs(), { output: join(scratchFolder(), "out") }))).code).toBe("NOT_FOUND");
});

test("a signal ends a command that waits on a quiet pipe, and leaves no file", async () => {
  const [pipe, folder] = [join(scratchFolder(), "pipe"), scratchFolder()];
  execFileSync("mkfifo", [pipe]);
  const child = spawn(process.execPath, [CLI, "sort", pipe, "-o", join(folder, "out")]);
  const writer = await open(pipe, "w");
  await writer.write(RISING.slice(0, 1000));
  await new Promise((resolve) => setTimeout(resolve, 100));
  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([130, null]);
  await writer.close();
  expect(readdirSync(folder)).toEqual([]);
});

test("a sort in many passes on four threads needs under 64 descriptors", () => {
  const random = seeded(1);
  const items = Array.from({ length: 300_000 }, () => `line ${random(1e9)}`);
  const command = [
    process.execPath,
    CLI,
    "sort",
    scratchFile(lines(items), "a.log"),
    "--memory",
    "200K",
    "--threads",
    "4",
  ];
  const result = spawnSync("sh", ["-c", 'ulimit -n 64; exec "$@"', "sh", ...command], {
    encoding: "utf8",
    maxBuffer: 2 ** 26,
  });
  expect(result.stderr).toBe("");
  expect(result.stdout === lines(items.sort())).toBe(true);
});

test("little memory means few threads, however many cores there are", () => {
  expect([16, 256, 8192].map((mebibytes) => threadsWithin(mebibytes * 2 ** 20, 32))).toEqual([2, 5, 32]);
});

test.each([sortFiles, mergeFiles])(
  "%o on the calling thread and two workers ends well, or stops when aborted",
  async (call) => {
    const options = {
      by: "k",
      useCallingThread: true,
      threads: 3,
      chunkSize: 2000,
      memory: "1M",
      tmp: scratchFolder(),
    };
    const { output, text } = collector();
    await call(scratchFile(RISING), { ...options, output });
    expect(text() === RISING).toBe(true);

    const controller = new AbortController();
    const stopping = new PassThrough().once("data", () => controller.abort());
    const error = await failureOf(
      call(scratchFile(RISING), { ...options, output: stopping, signal: controller.signal }),
    );
    expect(error.code).toBe("ABORTED");
    expect(readdirSync(options.tmp)).toEqual([]);
  },
);
