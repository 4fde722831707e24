import { closeSync, openSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { gunzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { generate, mergeFiles, sortFiles, writeAggregate } from "millrace";
import { expect, test } from "vitest";
import { millrace } from "../support/cli.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { files } from "./support.js";

const CSV = "k,v\na,1\nb,2\n";
const TSV = "k\tv\na\t1\nb\t2\n";
const SEMICOLONS = "k;v\na;1\nb;2\n";
const JSONL = '{"k":"a","v":"1"}\n{"k":"b","v":"2"}\n';

const textOf = (path) => String(/\.gz$/i.test(path) ? gunzipSync(readFileSync(path)) : readFileSync(path));

test.each([
  ["a.csv", "b.jsonl", CSV, JSONL],
  ["a.csv", "b.json", CSV, JSONL],
  ["a.csv", "B.NDJSON.GZ", CSV, JSONL],
  ["a.csv", "b.tsv", CSV, TSV],
  ["a.csv", "b.tab", SEMICOLONS, TSV],
  ["a.csv", "b.csv", SEMICOLONS, SEMICOLONS],
  ["a.txt", "b.csv", TSV, TSV],
  ["a.tsv", "b.csv", TSV, CSV],
  ["a.tab", "b.csv.gz", TSV, CSV],
  ["a.jsonl", "b.csv", JSONL, CSV],
  ["a.jsonl", "b.json", '{ "k": 1, "n": [] }\n', '{ "k": 1, "n": [] }\n'],
  ["a.log", "b.jsonl", "a 1\nb 2\n", '{"line":"a 1"}\n{"line":"b 2"}\n'],
  ["a.tsv", "b.txt", TSV, TSV],
  ["a.jsonl", "b.log", JSONL, JSONL],
])("%s, sorted or merged into %s", async (from, to, given, expected) => {
  const input = scratchFile(given, from);
  for (const [command, call] of Object.entries({ sort: sortFiles, merge: mergeFiles })) {
    const [byCommand, byLibrary] = [0, 1].map(() => join(scratchFolder(), to));
    expect(millrace([command, input, "-o", byCommand])).toMatchObject({ status: 0, stderr: "" });
    await call(input, { output: pathToFileURL(byLibrary) });
    expect([textOf(byCommand), textOf(byLibrary)]).toEqual([expected, expected]);
  }
});

test("a pipe is converted, and its notices come once", () => {
  const output = join(scratchFolder(), "b.jsonl");
  const { stderr } = millrace(["sort", "--by", "k", "-o", output], { input: "Report\n\nk,v\nb,2\na,1\n" });
  expect(textOf(output)).toBe(JSONL);
  expect(stderr.match(/skipped/g)).toHaveLength(1);
});

test.each(["b.jsonl", "b.parquet"])("--format wins over the name %s", async (name) => {
  const output = join(scratchFolder(), name);
  await sortFiles(scratchFile(CSV), { output, format: "tsv" });
  expect(textOf(output)).toBe(TSV);
});

test.each(["a.json", "a.tsv", "a.xls"])("%s keeps its format when it is sorted in place", (name) => {
  const flags = ["-d", ";", "--by", "k", "-o"];
  const [named, redirected] = [0, 1].map(() => scratchFile("k;v\nb;2\na;1\n", name));
  millrace(["sort", named, ...flags, named]);
  const stdin = openSync(redirected);
  millrace(["sort", ...flags, redirected], { stdio: [stdin, "pipe", "pipe"] });
  closeSync(stdin);
  expect([textOf(named), textOf(redirected)]).toEqual([SEMICOLONS, SEMICOLONS]);
});

test("a later input that is also the output keeps its format", async () => {
  const inputs = files({ "new.tsv": "k\tv\nb\t2\n", "all.csv": "k,v\na,1\n" });
  await sortFiles(inputs, { by: "k", output: inputs[1] });
  expect(textOf(inputs[1])).toBe(CSV);
});

test("a table that is read as lines is not quoted again", async () => {
  const output = join(scratchFolder(), "b.csv");
  await sortFiles(scratchFile("b,2\na,1\n"), { inputFormat: "lines", output });
  expect(textOf(output)).toBe("a,1\nb,2\n");
});

test("logs of JSON are merged into JSON Lines as they are", async () => {
  const [one, two] = [1, 2].map((second) => `{"time":"2026-03-01T10:00:0${second}Z","n":${second}}\n`);
  const output = join(scratchFolder(), "all.jsonl");
  await mergeFiles(files({ "b.log": two, "a.log": one }), { byTime: true, output });
  expect(textOf(output)).toBe(one + two);
});

test.each(["b.csv.xz", "b.ZST", "b.tar.gz", "b.parquet", "b.xlsx.gz", "b.arrow"])(
  "%s is refused by every command, before the input is read",
  (name) => {
    const input = scratchFile("\x1f\x8b damaged", "a.csv");
    const folder = dirname(input);
    for (const command of ["sort", "merge", "agg", "describe", "1brc", "generate"]) {
      const { status, stderr } = millrace([command, command === "generate" ? "groups" : input, "-o", name], {
        cwd: folder,
      });
      expect([command, status, stderr]).toEqual([command, 2, expect.stringContaining(`cannot write ${name}`)]);
    }
    expect(readdirSync(folder)).toEqual(["a.csv"]);
  },
);

test("neither --format nor --rejects gets round a compression that cannot be written", async () => {
  const [input, folder] = [scratchFile(CSV), scratchFolder()];
  const refusal = { code: "INVALID_OPTION", message: expect.stringContaining(".xz") };
  const packed = join(folder, "b.csv.xz");
  await expect(sortFiles(input, { output: packed, format: "csv" })).rejects.toMatchObject(refusal);
  await expect(writeAggregate(input, { output: join(folder, "b.csv"), rejects: packed })).rejects.toMatchObject(
    refusal,
  );
  expect(readdirSync(folder)).toEqual([]);
});

test("a chart and the line of 1brc are not written under the name of a table", () => {
  const cwd = dirname(scratchFile("a;1.0\n", "a.txt"));
  const statuses = (name) =>
    [["agg", "--chart"], ["1brc"]].map((command) => millrace([...command, "a.txt", "-o", name], { cwd }).status);
  expect(statuses("b.csv")).toEqual([2, 2]);
  expect(statuses("b.txt")).toEqual([0, 0]);
});

test("describe follows the name", () => {
  const output = join(scratchFolder(), "b.ndjson");
  millrace(["describe", scratchFile(CSV), "-o", output]);
  expect(JSON.parse(textOf(output).split("\n")[0])).toMatchObject({ column: "k", kind: "text" });
});

async function generated(workload, name, options) {
  const output = join(scratchFolder(), name);
  await generate(workload, { rows: 200, output, ...options });
  return textOf(output);
}

const recordsOf = (text) => text.trimEnd().split("\n").map(JSON.parse);

test("generate writes the same rows in the format of the name", async () => {
  const many = { rows: 70_000, threads: 2 };
  const orders = parse(await generated("orders", "a.txt", many), { columns: true });
  expect(await generated("orders", "a.jsonl", many)).toBe(orders.map((order) => `${JSON.stringify(order)}\n`).join(""));

  const stations = await generated("stations", "a.txt");
  expect(await generated("stations", "a.csv")).toBe(stations);
  expect(await generated("stations", "a.tsv")).toBe(stations.replaceAll(";", "\t"));

  const requests = recordsOf(await generated("requests", "a.log"));
  const cells = ({ time, req, res, ms, error = "" }) =>
    [time, req.method, req.path, res.status, ms.toFixed(1), error].map(String);
  expect(parse(await generated("requests", "a.csv"))).toEqual([
    ["time", "req.method", "req.path", "res.status", "ms", "error"],
    ...requests.map(cells),
  ]);

  const lines = recordsOf(await generated("logs", "a.json")).map(({ line }) => `${line}\n`);
  expect(lines.join("")).toBe(await generated("logs", "a.log"));
});

test("generate takes --format", async () => {
  const groups = await generated("groups", "a.csv");
  expect(await generated("groups", "a.jsonl", { format: "csv" })).toBe(groups);
  expect(millrace(["generate", "groups", "--rows", "200", "--format", "tsv"]).stdout).toBe(
    groups.replaceAll(",", "\t"),
  );
});
