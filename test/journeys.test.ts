// What a new user does first, end to end, through the command.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { aggregate, createBatcher, createPool, describe, ingest, mergeFiles, sortFiles, splitFile } from "millrace";
import { expect, onTestFinished, test } from "vitest";
import { CLI, millrace } from "./support/cli.js";
import { NATS_SERVER, startNats } from "./support/nats-server.js";
import { scratchFile, scratchFolder } from "./support/scratch.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

function succeed(args, options) {
  const { status, stdout, stderr } = millrace(args, options);
  expect(status, stderr).toBe(0);
  return stdout;
}

test("the README's sessions print what it shows", () => {
  const sessions = [
    ...readFileSync(join(ROOT, "README.md"), "utf8").matchAll(/^\$ millrace (.*)\n((?:[^`\n].*\n)*)/gm),
  ];
  expect(sessions.length).toBeGreaterThan(0);
  for (const [, line, shown] of sessions) {
    const script = `"$0" "$1" ${line} --format table`;
    expect(execFileSync("sh", ["-c", script, process.execPath, CLI], { cwd: ROOT, encoding: "utf8" })).toBe(shown);
  }
});

test("--version tells the package's version", () => {
  expect(succeed(["--version"])).toBe(`${JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version}\n`);
});

test.each([
  ["agg --group-by=k", "use --by"],
  ["agg --sort-by k", "use --order-by"],
  ["agg -n 5", "use --limit"],
  ["agg --selct x", "--select?"],
  ["sort -k2", "use --by"],
  ["sort -n", "use --by COLUMN:num"],
  ["sort --filter x", "use --where"],
  ["sort --pivot x", "see millrace sort --help"],
  ["store topics x --format jsonl", "use --json"],
  ["store append x", "see millrace store append --help"],
  ["group", "see millrace --help"],
])("millrace %s is answered with: %s", (line, advice) => {
  const result = millrace(line.split(" "));
  expect(result).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(advice) });
  expect(result.stderr).toMatch(/^millrace: .*\n$/);
});

test.each([
  [aggregate, { groupBy: "region" }],
  [aggregate, { output: "totals.csv" }],
  [sortFiles, { orderBy: "amount", check: true }],
  [mergeFiles, { timeZone: "UTC", output: process.stdout }],
  [describe, { sep: ";" }],
])("an option that a call does not have is refused, not ignored: %o", async (call, options) => {
  const refusal = `there is no option "${Object.keys(options)[0]}"`;
  await expect(call(join(ROOT, "examples/sales.csv"), options)).rejects.toThrow(refusal);
});

test.each([
  ["retries", () => createPool().run("task.mjs", { parts: [], retries: 1 })],
  ["retries", () => createPool().map("task.mjs", [], { retries: 1 })],
  ["batchSize", () => createBatcher({ write() {}, batchSize: 1 })],
  ["dryrun", () => ingest("events.jsonl", "store:events", { dryrun: true })],
  ["column", () => splitFile("sales.csv", { column: "sku" })],
])("the pool, the batcher, ingest and splitFile refuse an unknown option: %s", async (name, call) => {
  await expect(async () => call()).rejects.toThrow(`there is no option "${name}"`);
});

test("lines full of zero bytes are sorted once their encoding is given", () => {
  const input = "b\0\0\0\0\0\na\0\0\0\0\0\n";
  expect(millrace(["sort"], { input }).stderr).toContain("full of zero bytes");
  expect(millrace(["sort", "--encoding", "utf-8"], { input }).stdout).toBe("a\0\0\0\0\0\nb\0\0\0\0\0\n");
});

test("merging logs without --by-time names that option", () => {
  expect(millrace(["merge", join(ROOT, "examples/worker.log")]).stderr).toContain("give --by-time");
});

test.each([
  ["v", ["10", "#DIV/0!", "9"], ["9", "10", "#DIV/0!"], /^$/],
  ["v", ["$9", "$10"], ["$10", "$9"], /units/],
  ["v", ["01/02/2026", "31/01/2026"], ["31/01/2026", "01/02/2026"], /^$/],
  ["v", ["2026-03-01T11:00Z", "2026-03-01T12:00+05:00"], ["2026-03-01T12:00+05:00", "2026-03-01T11:00Z"], /^$/],
  ["v", ["b", "a", "3"], ["3", "a", "b"], /^$/],
  ["v:text", ["9", "10", "x"], ["10", "9", "x"], /^$/],
])("a sort by %s of %j is in the order of its values, or warns", (key, cells, sorted, warning) => {
  const table = (values) => `k,v\n${values.map((cell) => `a,${cell}\n`).join("")}`;
  expect(millrace(["sort", "--by", key], { input: table(cells) })).toEqual({
    status: 0,
    stdout: table(sorted),
    stderr: expect.stringMatching(warning),
  });
});

test("summarise a messy export", () => {
  const text =
    "\ufeffUmsatz 2026;;\r\n\r\nRegion ; Betrag ;Tag\r\nSüd ; 1.200,50;14.03.2026\r\n;;\r\nNord;3,25;02.04.2026\r\nSüd;0,5;01.03.2026";
  const path = scratchFile(Buffer.from(text, "utf16le"), "export.csv");
  expect(succeed(["describe", path])).toMatch(/Betrag +number +0 +0.5 +1200.5/);
  const args = ["agg", path, "--by", "region, bucket(tag, 1mo) as month", "--select", "sum(betrag) as total"];
  expect(succeed(args)).toBe("region,month,total\nNord,2026-04-01,3.25\nSüd,2026-03-01,1201\n");
});

test("find the slowest routes of each hour in JSON logs", () => {
  const line = (time, route, ms) => `${JSON.stringify({ time: `2026-03-01T${time}:00Z`, req: { route }, ms })}\n`;
  const path = scratchFile(
    line("09:10", "/a", 5) + line("09:20", "/b", 70) + line("09:30", "/b", 90) + line("10:00", "/a", 8),
    "app.jsonl",
  );
  const args = [
    "agg",
    path,
    "--by",
    "bucket(time, 1h) as hour, req.route",
    "--select",
    "median(ms) as ms",
    "--order-by",
    "hour, ms:desc",
  ];
  expect(succeed(args)).toBe(
    "hour,req.route,ms\n2026-03-01T09:00:00Z,/b,80\n2026-03-01T09:00:00Z,/a,5\n2026-03-01T10:00:00Z,/a,8\n",
  );
});

test("merge logs into a timeline", () => {
  const api = scratchFile(
    "2026-03-01T12:00:01+02:00 failed\n  at handler\n2026-03-01T12:00:09+02:00 retried\n",
    "api.log",
  );
  const web = scratchFile('::1 - - [01/Mar/2026:10:00:05 +0000] "GET /" 502\n', "web.log");
  const words = succeed(["merge", api, web, "--by-time"]).match(/failed|handler|502|retried/g);
  expect(words).toEqual(["failed", "handler", "502", "retried"]);
});

test("sort a file larger than the memory that it is given", () => {
  const [folder, tmp] = [scratchFolder(), scratchFolder()];
  const [input, output] = [join(folder, "big.csv"), join(folder, "sorted.csv")];
  succeed(["generate", "groups", "--rows", "2e5", "-o", input]);
  succeed(["sort", input, "--by", "id1,v3:desc", "--memory", "2M", "--tmp", tmp, "-o", output]);
  const rowsOf = (path) =>
    readFileSync(path, "utf8")
      .trimEnd()
      .split("\n")
      .slice(1)
      .map((row) => row.split(","));
  const expected = rowsOf(input).sort((a, b) => (a[0] === b[0] ? b[8] - a[8] : a[0] < b[0] ? -1 : 1));
  expect(rowsOf(output).join("\n") === expected.join("\n")).toBe(true);
  expect(readdirSync(tmp)).toEqual([]);
});

test.skipIf(!NATS_SERVER)("load NATS into the store, read two topics merged, and aggregate them", async () => {
  const nats = await startNats();
  onTestFinished(nats.close);
  const events = [
    ["order", 20],
    ["visit", 1],
    ["refund", -5],
    ["order", 2.5],
  ];
  await nats.createStream(
    "SHOP",
    events.map(([type, amount]) => JSON.stringify({ type, sku: "a1", amount })),
  );
  const store = join(scratchFolder(), "events");
  const loader = spawn(process.execPath, [
    CLI,
    "ingest",
    `${nats.url}/SHOP/loader`,
    `store:${store}?topic-field=type`,
    "--max-wait",
    "10ms",
  ]);
  onTestFinished(() => loader.kill());
  const acknowledged = async () => (await nats.manager.consumers.info("SHOP", "loader")).ack_floor.stream_seq;
  await expect.poll(acknowledged, { timeout: 30_000 }).toBe(events.length);
  loader.kill("SIGTERM");
  await once(loader, "exit");
  const input = succeed(["store", "read", store, "order", "refund"]);
  const args = ["agg", "--by", "sku", "--select", "count() as n, sum(amount) as net, last(type) as last"];
  expect(succeed(args, { input })).toBe("sku,n,net,last\na1,3,17.5,order\n");
});
