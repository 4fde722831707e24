import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { openStore } from "millrace/store";
import { expect, onTestFinished, test } from "vitest";
import { millrace } from "../support/cli.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { HOST } from "../support/server.js";
import { closing, eventually, linesOf, range, startIngest } from "./support.js";

function scratchStore() {
  const folder = join(scratchFolder(), "store");
  const read = (topic = "events") => millrace(["store", "read", folder, topic]).stdout.split("\n").slice(0, -1);
  return { folder, address: `store:${folder}`, read, dead: `${folder}-dead.jsonl` };
}

test("the example goes into a store with no server, byte for byte", () => {
  const { address, read } = scratchStore();
  const lines = linesOf("examples/events.jsonl");
  const { status, stderr } = millrace(["ingest", "examples/events.jsonl", address]);
  expect([status, stderr]).toEqual([0, `millrace: wrote ${lines.length} rows\n`]);
  expect(read()).toEqual(lines);
});

test("standard input keeps its order, whatever its byte order mark, line ends and blank lines", () => {
  const { address, read } = scratchStore();
  const lines = range(5000).map((n) => `{"n":${n},"s":"p\u2028q"}`);
  const input = `\uFEFF${lines.join("\r\n \t\r\n\r\n")}`;
  expect(millrace(["ingest", "-", `${address}?topic=t`, "--max-items=70", "--quiet"], { input }).stderr).toBe("");
  expect(read("t")).toEqual(lines);
});

test.each([
  ["gzipped", gzipSync('{"a":"ü"}\n[2]\n')],
  ["UTF-16", Buffer.from('\uFEFF{"a":"ü"}\r\n[2]\r\n', "utf16le")],
  ["ended by CRs", '{"a":"ü"}\r[2]\r'],
])("a file that is %s gives the same rows", (_, bytes) => {
  const { address, read } = scratchStore();
  expect(millrace(["ingest", scratchFile(bytes), address, "--quiet"]).stderr).toBe("");
  expect(read()).toEqual(['{"a":"ü"}', "[2]"]);
});

test("a field picks the topic, and invalid rows are appended to the dead-letter file", () => {
  const { address, read, dead } = scratchStore();
  const file = scratchFile(Buffer.from('{"t":"a"}\n\n{oops\n{"u":1}\n"\xff"\n{"t":""}\n{"t":"b"}\n', "latin1"));
  writeFileSync(dead, "half a line");
  const { status, stderr } = millrace(["ingest", file, `${address}?topic-field=t`, "--dead-letter", dead]);
  expect([status, read("a"), read("b")]).toEqual([0, ['{"t":"a"}'], ['{"t":"b"}']]);
  expect(stderr).toContain("wrote 2 rows, put 4 invalid rows in");
  expect(linesOf(dead).slice(1).map(JSON.parse)).toMatchObject([
    { origin: `${file}, line 3`, error: expect.stringContaining("not JSON"), data: "{oops" },
    { origin: `${file}, line 4`, error: 'the field "t" is missing', data: '{"u":1}' },
    { error: "not UTF-8 text", base64: "Iv8i" },
    { data: '{"t":""}' },
  ]);
});

test("with no dead letter, invalid rows are named, safely and within bounds, and the command fails", () => {
  const { address, read } = scratchStore();
  const { status, stderr } = millrace(["ingest", "-", address], { input: `1\n${"\x1b[2J\n".repeat(500)}2\n` });
  expect([status, read()]).toEqual([1, ["1", "2"]]);
  expect(stderr).toMatch(/standard input, line 2: not JSON.*more problems.*500 invalid rows not written/s);
  expect(stderr).not.toContain("\x1b");
});

test("a dry run makes no store and no dead-letter file", () => {
  const { address, folder, dead } = scratchStore();
  const { status, stderr } = millrace(["ingest", "-", address, "--dry-run", "--dead-letter", dead], { input: "1\nx" });
  expect([status, existsSync(folder), existsSync(dead)]).toEqual([1, false, false]);
  expect(stderr).toContain("checked 2 rows");
});

test("SIGTERM writes what was read from a pipe, and says where it stopped", async () => {
  const { address, read } = scratchStore();
  const loader = startIngest("-", address, "--max-items=2", "--max-wait=1h");
  loader.child.stdin.write("1\n2\nx\n3\n4\n");
  await eventually(() => loader.stderr).toContain("line 3");
  expect(await loader.stop()).toEqual({ status: 143, stderr: expect.stringContaining("at standard input, line 6") });
  expect(read()).toEqual(["1", "2", "3", "4"]);
});

test("a store in use, a missing file and a folder are refused", async () => {
  const { address, folder } = scratchStore();
  expect(millrace(["ingest", "absent.jsonl", address]).stderr).toContain("cannot open absent.jsonl");
  expect(existsSync(folder)).toBe(false);
  expect(millrace(["ingest", "examples", address]).stderr).toContain("cannot read examples");
  await closing(openStore(folder));
  const { status, stderr } = millrace(["ingest", "examples/events.jsonl", address]);
  expect([status, stderr]).toEqual([1, expect.stringContaining("in use")]);
});

test("the input cannot be its own dead-letter file", () => {
  const file = scratchFile("x\n");
  expect(millrace(["ingest", file, scratchStore().address, "--dead-letter", file]).status).toBe(2);
});

test.each([
  [["-", "mysql://app:hunter2@SERVER/app"], "mysql://app:***@SERVER/app is not a sink"],
  [["-", "postgres://app:hunter2@SERVER/app?password=hunter2"], "needs ?table="],
  [["-", "postgres://SERVER/hunter2@SERVER/app?table=t"], "not a valid URL"],
  [["-", "postgres://app:hunter2%@SERVER/app?table=t"], "not a valid URL"],
  [["nats://SERVER/CLICKS/%ff", "STORE"], "not a valid URL"],
  [["nats://hunter2@SERVER/CLICKS", "STORE"], "nats://***@SERVER/CLICKS is not of the form"],
  [["nat://app:hunter2@SERVER/CLICKS/loader", "STORE"], "is not a source"],
  [["-", "STORE?topics=a"], 'unknown parameter "topics"'],
  [["-", "postgres://SERVER/app?table=t&sslmode=disable&keys=id"], 'unknown parameter "keys"'],
  [["-", "store:"], "folder is required"],
  [["-", "STORE", "--workers=5-2"], "--workers takes"],
  [["-", "STORE", "--max-wait=5"], "--max-wait takes a duration"],
  [["-", "STORE", "--metrics-port=70000"], "metrics port"],
])("%j is bad usage", async (args, words) => {
  const { address } = scratchStore();
  const server = createServer().listen(0, HOST);
  await once(server, "listening");
  onTestFinished(() => void server.close());
  const fill = (text) => text.replaceAll("SERVER", `${HOST}:${server.address().port}`).replace("STORE", address);
  const { status, stderr } = millrace(["ingest", ...args.map(fill)]);
  expect([status, stderr]).toEqual([2, expect.stringContaining(fill(words))]);
  expect(stderr).not.toContain("hunter2");
});
