import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, test, vi } from "vitest";
import { CLI, millrace } from "../support/cli.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { aggText, EXAMPLES } from "./support.js";

const SUM = ["--by", "k", "--select", "sum(v) as total"];

describe("output", () => {
  test.each([
    ["csv", 'k,total\n"a,""b",-1.5\n日本,\n'],
    ["tsv", 'k\ttotal\n"a,""b"\t-1.5\n日本\t\n'],
    ["jsonl", '{"k":"a,\\"b","total":-1.5}\n{"k":"日本","total":null}\n'],
    ["excel", '\ufeffk,total\r\n"a,""b",-1.5\r\n日本,\r\n'],
    ["table", 'k     total\n----  -----\na,"b   -1.5\n日本\n'],
  ])("as %s", async (format, expected) => {
    const file = scratchFile('k,v\n"a,""b",-1.50\n日本,\n');
    expect(await aggText(file, { by: "k", select: "sum(v) as total", format })).toBe(expected);
  });

  test("a spreadsheet runs no cell, and a terminal obeys none", async () => {
    const file = scratchFile("=k,v\n=1+1,1\n+A1,1\n-2,1\n-2+A1,1\n@x,1\n\x1b[2J,1\n");
    const lines = (await aggText(file, { by: "=k", select: [], format: "excel" })).slice(1).split("\r\n");
    expect(lines).toEqual(["'=k", "\x1b[2J", "'+A1", "-2", "'-2+A1", "'=1+1", "'@x", ""]);
    const table = await aggText(file, { by: "=k", format: "table" });
    expect(table).toContain("[2J");
    expect(table).not.toContain("\x1b");
  });

  test("-o takes its format from the name", () => {
    const output = join(scratchFolder(), "out.jsonl.gz");
    expect(millrace(["agg", ...SUM, "-o", output], { input: "k,v\na,1\n" }).stdout).toBe("");
    expect(gunzipSync(readFileSync(output)).toString()).toBe('{"k":"a","total":1}\n');
  });

  test("-o may name an input, which a failure leaves as it was", () => {
    const [good, bad] = [scratchFile("k,v\na,1\na,2\n"), scratchFile("k,v\na,1\na,x\n")];
    expect([good, bad].map((file) => millrace(["agg", file, ...SUM, "-o", file]).status)).toEqual([0, 1]);
    expect(readFileSync(good, "utf8")).toBe("k,total\na,3\n");
    expect(readFileSync(bad, "utf8")).toBe("k,v\na,1\na,x\n");
    expect(readdirSync(dirname(bad))).toEqual(["input.csv"]);
  });

  test("--chart scales bars to the largest value", () => {
    const { stdout } = millrace(["agg", ...SUM, "--chart"], { input: "k,v\na,1\nb,-2\nc,4\n" });
    expect(stdout.match(/[█░]+/g)).toEqual(["█".repeat(10), "░".repeat(20), "█".repeat(40)]);
  });
});

test.each([
  [[...SUM, "--on-error", "skip"], 0, "skipped 1 bad record"],
  [SUM, 1, 'standard input, line 3, column v: "x" is not a number'],
  [["absent.csv"], 1, "absent.csv"],
  [["--by", "key"], 2, 'no column "key"'],
  [["--select", "total(v)"], 2, 'no function "total"'],
  [["--select", "k, sum(v)"], 2, "goes in --by"],
  [["--select", "sum(v) total"], 2, 'needs "as"'],
  [["--select", "count(1)"], 2, "count($1)"],
  [["--select", "sum('v')"], 2, "double quotes"],
  [["--by", "'k'"], 2, "double quotes"],
  [["--by", "2", "-d", ";", "--no-header"], 2, 'no ";" between fields'],
  [["--timezone", "Mars"], 2, "--timezone"],
  [["--limit", "-1"], 2, "--limit"],
])("agg %j exits with %i and one message", (args, status, message) => {
  const result = millrace(["agg", ...args], { input: "k,v\na,1\nb,x\n" });
  expect(result).toEqual({ status, stdout: status ? "" : "k,total\na,1\n", stderr: expect.stringContaining(message) });
  expect(result.stderr).toMatch(/^millrace: .*\n( {2}.*\n +\^\n)?$/);
});

test("describe tells the format above its table", () => {
  const { stdout } = millrace(["describe", join(EXAMPLES, "sales.csv")]);
  expect(stdout).toMatch(/^CSV, delimiter ",", a header: 40 rows, 6 columns\n/);
  expect(stdout).toMatch(/^amount +number +0 +1\.25 +3720 /m);
});

test("1brc reads what generate writes", () => {
  const input = millrace(["generate", "stations", "--rows", "1"]).stdout;
  const [name, value] = input.trimEnd().split(";");
  expect(millrace(["1brc"], { input }).stdout).toBe(`{${name}=${value}/${value}/${value}}\n`);
});

test("agg reads what store read writes", () => {
  const store = join(scratchFolder(), "events");
  millrace(["store", "append", store, "orders"], { input: '{"k":"a","v":1}\n{"k":"b","v":2}\n' });
  millrace(["store", "append", store, "refunds"], { input: '{"k":"a","v":-0.5}\n' });
  const input = millrace(["store", "read", store, "orders", "refunds"]).stdout;
  expect(millrace(["agg", ...SUM], { input }).stdout).toBe("k,total\na,0.5\nb,2\n");
});

const hasScript = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout?.includes("util-linux");

describe.skipIf(!hasScript)("on a terminal", () => {
  function onTerminal(args) {
    const env = { ...process.env, NODE: process.execPath, CLI };
    const child = spawn("script", ["-qec", `exec "$NODE" "$CLI" ${args}`, "/dev/null"], { env, timeout: 30_000 });
    const terminal = { child, shown: "", closed: once(child, "close") };
    child.stdout.setEncoding("utf8").on("data", (text) => {
      terminal.shown += text;
    });
    return terminal;
  }

  test("quick work shows a table", async () => {
    const terminal = onTerminal(`agg '${scratchFile("k\na\n")}' --by k --quiet`);
    await terminal.closed;
    expect(terminal.shown).toBe("k  count()\r\n-  -------\r\na        1\r\n");
  });

  test("long work shows a bar, which Ctrl-C clears", async () => {
    const terminal = onTerminal("generate stations --rows 1e12 --threads 1 -o /dev/null");
    const showsBar = () => expect(terminal.shown).toMatch(/writing {2}[█░]{24} {2}\d+% .*B\/s {2}\d+/);
    await vi.waitFor(showsBar, { timeout: 20_000 }).finally(() => terminal.child.stdin.write("\x03"));
    expect((await terminal.closed)[0]).toBe(130);
    expect(terminal.shown.endsWith("\r\x1b[K")).toBe(true);
  });
});
