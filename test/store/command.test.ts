import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test, vi } from "vitest";
import { CLI, millrace } from "../support/cli.js";
import { scratchFile } from "../support/scratch.js";
import { open, start, storePath } from "./support.js";

const store = (args, input = "") => millrace(["store", ...args], { input });

async function storeWith(events) {
  const path = storePath();
  const writer = await open(path);
  await writer.append(events);
  await writer.close();
  return path;
}

const days = (topic, ...numbers) =>
  numbers.map((id) => ({ topic, id, time: Date.UTC(2020, 0, id), data: `${topic}${id}` }));

test("appends lines as people save them, and reads them back merged", () => {
  const path = storePath();
  expect(store(["append", path, "a"], "\uFEFFone\r\n\r\n  \ntwo")).toEqual({ status: 0, stdout: "", stderr: "" });
  store(["append", path, "b", scratchFile("three\n"), "-", scratchFile("\uFEFFfive")], "four\n");
  expect(store(["read", path, "b", "a"]).stdout).toBe("one\ntwo\nthree\nfour\nfive\n");
});

test("appends gzipped and UTF-16 files", () => {
  const path = storePath();
  const files = [scratchFile(gzipSync("one\ntwo\n")), scratchFile(Buffer.from("\uFEFFdrei ü\r\n", "utf16le"))];
  expect(store(["append", path, "a", ...files]).stderr).toBe("");
  expect(store(["read", path]).stdout).toBe("one\ntwo\ndrei ü\n");
});

test("reads within bounds, lists and trims", async () => {
  const path = await storeWith([...days("a", 1, 3, 5), ...days("b\t", 2, 4)]);
  expect(store(["read", path, "--gt", "1", "--lte", "4", "-r", "-n", "2"]).stdout).toBe("b\t4\na3\n");
  expect(store(["read", path, "a", "--since", "2020-01-02", "--until", "2020-01-05T01:00+01:00"]).stdout).toBe("a3\n");
  expect(store(["trim", path, "a", "--lt", "4", "--compact"]).stderr).toBe("millrace: removed 2 events\n");
  expect(store(["topics", path]).stdout.split("\n")).toEqual([
    "topic\tcount\tfirstId\tlastId\tfirstTime\tlastTime",
    "a\t1\t5\t5\t2020-01-05T00:00:00.000Z\t2020-01-05T00:00:00.000Z",
    "b\\t\t2\t2\t4\t2020-01-02T00:00:00.000Z\t2020-01-04T00:00:00.000Z",
    "",
  ]);
  store(["trim", path, "--all", "--older-than", "30d"]);
  expect(store(["topics", path, "--json"]).stdout).toBe('{"topic":"a","count":0}\n{"topic":"b\\t","count":0}\n');
});

test("--meta gives one JSON line for any event; without it, a line break is refused", async () => {
  const payloads = ["plain", '{"n":\n9007199254740993}', '{},"id":0', Buffer.of(0xff)];
  const path = await storeWith(payloads.map((data) => ({ topic: 't"', time: 0, data })));
  const fields = ['"data":"plain"', '"data":{"n": 9007199254740993}', '"data":"{},\\"id\\":0"', '"base64":"/w=="'];
  const lines = fields.map((field, n) => `{"topic":"t\\"","id":${n + 1},"time":"1970-01-01T00:00:00.000Z",${field}}\n`);
  expect(store(["read", path, "--meta"]).stdout).toBe(lines.join(""));
  expect(store(["read", path])).toEqual({
    status: 1,
    stdout: "plain\n",
    stderr: expect.stringMatching(/event 2 .*--meta/),
  });
});

test("a bad line is named, with how many events were stored before it", () => {
  const path = storePath();
  const { status, stderr } = store(["append", path, "t"], Buffer.from("good\n\nb\xe4d\nlater\n", "latin1"));
  expect([status, stderr]).toEqual([1, expect.stringMatching(/line 3: .*UTF-8.*events stored: 1/)]);
  expect(store(["read", path]).stdout).toBe("good\n");
});

test("mistakes get a message and change nothing", async () => {
  const [path, typo] = [await storeWith(days("a", 1)), storePath()];
  for (const [args, status, message] of [
    [["read", typo], 1, "no store"],
    [["trim", typo, "a", "--lt", "2"], 1, "no store"],
    [["append", typo, "a", "missing.jsonl"], 1, "cannot read missing.jsonl"],
    [["read", path, "b"], 1, 'no topic "b"'],
    [["read", path, "a,b"], 1, "spaces between topics"],
    [["read", path, "--since", "2020-02-30"], 2, "--since takes"],
    [["trim", path, "--lt", "2"], 2, "--all"],
    [["trim", path, "a"], 2, "--older-than"],
  ]) {
    expect(store(args)).toEqual({ status, stdout: "", stderr: expect.stringContaining(message) });
  }
  expect(existsSync(typo)).toBe(false);
});

test("a closed pipe ends a read quietly", async () => {
  const path = await storeWith(Array.from({ length: 50_000 }, () => ({ topic: "t", data: "x".repeat(99) })));
  const script = 'set -o pipefail; "$0" "$1" store read "$2" | head -1';
  const result = spawnSync("bash", ["-c", script, process.execPath, CLI, path], { encoding: "utf8" });
  expect(result).toMatchObject({ status: 0, stdout: `${"x".repeat(99)}\n`, stderr: "" });
});

test("one process follows while another appends, a third writer is refused, and both stop on a signal", async () => {
  const path = await storeWith(days("t", 1));
  const [follower, writer] = [
    ["read", path, "-f"],
    ["append", path, "t"],
  ].map((args) => start([process.execPath, CLI, "store", ...args]));
  writer.child.stdin.write("live\n");
  await vi.waitFor(() => expect(follower.stdout).toBe("t1\nlive\n"), { timeout: 30_000 });
  expect(store(["append", path, "t"], "x\n")).toMatchObject({ status: 1, stderr: expect.stringContaining("in use") });
  for (const { child } of [follower, writer]) child.kill("SIGTERM");
  expect(await Promise.all([follower.ended, writer.ended])).toEqual([143, 143]);
});
