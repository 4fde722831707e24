import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { sortFiles } from "millrace";
import { expect, test } from "vitest";
import { CLI, millrace } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";
import { failureOf, files, lines, poolOf, seeded, sorted } from "./support.js";

const many = (count) => `k,v\n${lines(Array.from({ length: count }, (_, row) => `${(row * 7919) % count},${row}`))}`;

test.each([
  ["UTF-8 order", { a: "\u{1F4E6}\n\uFB01\n" }, {}, "\uFB01\n\u{1F4E6}\n"],
  ["exact bytes", { "a.csv": "k\n\u00e9\nf\ne\u0301\n" }, { by: "k" }, "k\ne\u0301\nf\n\u00e9\n"],
  ["descending ties", { "a.csv": "k,v\n5,p\n8,q\n5,r\n8,s\n" }, { by: "k:desc" }, "k,v\n8,q\n8,s\n5,p\n5,r\n"],
  ["spilled ties", { "a.csv": "k,v\n5,p\n8,q\n5,r\n8,s\n" }, { by: "k:desc", memory: 1 }, "k,v\n8,q\n8,s\n5,p\n5,r\n"],
  [
    "text after numbers",
    { "a.csv": "k,v\nNA,1\nx,2\n10,3\n-2,4\n9e0,5\n" },
    { by: "k:num" },
    "k,v\n-2,4\n9e0,5\n10,3\nx,2\nNA,1\n",
  ],
  ["other columns", { "a.csv": "k,v\nc,1\n", "b.csv": 'v,k\n"2",b\n' }, { by: "k" }, 'k,v\nb,"2"\nc,1\n'],
  ["other columns, no key", { "a.csv": "k,v\nc,1\n", "b.csv": "v,k\n0,d\n" }, {}, "k,v\nc,1\nd,0\n"],
  [
    "other dialects",
    { "a.csv": "k;v\r\nc;1", "b.csv": "k,v\nb;x,2\n", "c.csv": "" },
    { by: "k" },
    'k;v\r\n"b;x";2\r\nc;1\r\n',
  ],
  ["a byte order mark", { "a.csv": "\uFEFFk,v\nb,1\n\na,2\n" }, { by: "k" }, "k,v\na,2\nb,1\n"],
  [
    "JSON paths",
    { "a.jsonl": '{"a":{"b":10}}\n{}\n{"a": {"b":9}}\n' },
    { by: "a.b" },
    '{"a": {"b":9}}\n{"a":{"b":10}}\n{}\n',
  ],
  ["fields of lines", { "a.log": "x  10\ny 9\n" }, { by: "2" }, "y 9\nx  10\n"],
  ["lines that end in CR", { a: "a\rb\rc\r" }, { reverse: true }, "c\nb\na\n"],
  ["gzip", { "a.csv.gz": gzipSync("k\nb\na\n") }, { by: "k" }, "k\na\nb\n"],
  [
    "to JSON Lines",
    { "a.csv": 'k,v\nb,1\na,"x""y"\n' },
    { by: "k", format: "jsonl" },
    '{"k":"a","v":"x\\"y"}\n{"k":"b","v":"1"}\n',
  ],
  ["to CSV", { "a.jsonl": '{"k":"b","v":1}\n{"k":"a,"}\n' }, { by: "k", format: "csv" }, 'k,v\n"a,",\nb,1\n'],
  ["to a table", { "a.csv": "k,v\nb,1\na,20\n" }, { by: "k", format: "table" }, "k   v\n-  --\na  20\nb   1\n"],
  ["no columns to a table", { "a.jsonl": "{}\n{}\n" }, { format: "table" }, ""],
  ["no header to TSV", { "a.csv": "2,1\n1,2\n" }, { by: "1", format: "tsv" }, "1\t2\n2\t1\n"],
  ["a header only later", { "a.csv": "2,1\n3,1\n", "b.csv": "k;v\n1;2\n" }, { by: "1" }, "1,2\n2,1\n3,1\n"],
  ["only a header", { "a.csv": "k,v" }, { by: "k" }, "k,v\n"],
  ["nothing", { "a.csv": "" }, {}, ""],
])("%s", async (_, inputs, options, expected) => {
  expect(await sorted(inputs, options)).toBe(expected);
});

test("CRLF is kept after a very long first line", async () => {
  const text = await sorted({ "a.log": `${"b".repeat(70_000)}\r\na` });
  expect(text.replace(/b+/, "b")).toBe("a\r\nb\r\n");
});

test("the locale has no say", () => {
  const env = { ...process.env, LANG: "en_US.UTF-8", LC_ALL: "en_US.UTF-8" };
  expect(millrace(["sort"], { input: "b\n_c\nA\na\n", env }).stdout).toBe("A\n_c\na\nb\n");
});

test("agrees with a stable sort in memory, at any memory limit and thread count", async () => {
  for (let seed = 0; seed < 90; seed++) {
    const below = seeded(seed);
    const prefix = "p".repeat(below(3) * 11);
    const rows = Array.from({ length: below(1500) }, (_, id) => ({
      text: prefix + Array.from({ length: below(4) }, () => ["a", "b", "é", '"', "\n", ","][below(6)]).join(""),
      number: (below(200) - 100) / [1, 4, 1000][below(3)],
      id,
    }));
    const [textSign, numberSign] = [below(2) * 2 - 1, below(2) * 2 - 1];
    const byText = (a, b) => textSign * Buffer.compare(Buffer.from(a.text), Buffer.from(b.text));
    const byNumber = (a, b) => numberSign * (a.number - b.number);
    const keys = [
      [`t:text:${textSign < 0 ? "desc" : "asc"}`, byText],
      [`n:num:${numberSign < 0 ? "desc" : "asc"}`, byNumber],
    ];
    if (below(2)) keys.reverse();
    keys.length -= below(2);
    const compare = (a, b) => keys.reduce((order, [, by]) => order || by(a, b), 0);
    const unique = [false, "first", "last"][below(3)];
    const limit = below(3) ? undefined : below(60);
    const step = unique === "last" ? 1 : -1;
    const expected = rows
      .toSorted(compare)
      .filter((row, at, all) => !unique || !all[at + step] || compare(row, all[at + step]) !== 0)
      .slice(0, limit);
    const csv = (some) =>
      `t,n,id\n${lines(some.map((row) => `"${row.text.replaceAll('"', '""')}",${row.number},${row.id}`))}`;
    const cut = below(rows.length + 1);
    const inputs = files({ "a.csv": csv(rows.slice(0, cut)), "b.csv": csv(rows.slice(cut)) });
    if (below(3) === 0) inputs[1] = Readable.from([readFileSync(inputs[1])]);
    const resources = {
      executor: poolOf([1, 2, 7][seed % 3]),
      memory: ["1K", "200K", "1G"][below(3)],
      chunkSize: 50 + below(9000),
    };
    const by = keys.map(([key]) => key);
    expect(await sorted(inputs, { by, unique, limit, ...resources }), `seed ${seed}`).toBe(csv(expected));
  }
});

test.each([
  [[], []],
  [["-r"], ["-r"]],
  [["-u"], ["-u"]],
  [
    ["--by", "2:text"],
    ["-b", "-k2,2"],
  ],
])("gives the bytes of GNU sort with %j", (ours, theirs) => {
  const below = seeded(5);
  const bytes = [0x61, 0x62, 0x20, 0x22, 0x01, 0xfd, 0xfe, 0xff, 0x00, 0x0a];
  const [path] = files({
    "a.log": Buffer.from([
      ...Buffer.from("a\n".repeat(200)),
      ...Array.from({ length: 60_000 }, () => bytes[below(10)]),
    ]),
  });
  const gnu = execFileSync("sort", ["-s", ...theirs, path], {
    env: { ...process.env, LC_ALL: "C" },
    encoding: "latin1",
  });
  expect(millrace(["sort", path, "--memory", "300K", ...ours], { encoding: "latin1" }).stdout).toBe(gnu);
});

test("a limit holds over many batches", async () => {
  expect(await sorted({ "a.csv": many(100_000) }, { by: "k:desc", limit: 2 })).toMatch(/^k,v\n99999,\d+\n99998,\d+\n$/);
});

test("--check verifies each file, and names what is out of order", () => {
  const [good, bad] = files({ "a.csv": "k\n1\n1\n2\n", "b.csv": "k\n10\n30\n20\n" });
  expect(millrace(["sort", "--check", "--by", "k", good])).toEqual({ status: 0, stdout: "", stderr: "" });
  expect(millrace(["sort", "--check", "-u", "--by", "k", good]).stderr).toContain("line 3");
  const { status, stderr } = millrace(["sort", "--check", "--by", "k", good, bad]);
  expect([status, stderr]).toEqual([1, `millrace: ${bad}, line 4: out of order, as "20" comes after "30"\n`]);
});

test("bad records fail, or are skipped and kept", async () => {
  const [path] = files({ "a.csv": "k,v\nb,1\nc\na,2\n" });
  expect(await failureOf(sorted([path], { by: "k" }))).toMatchObject({ code: "BAD_RECORD", position: { line: 3 } });
  const rejects = join(dirname(path), "rejects.csv");
  expect(await sorted([path], { by: "k", rejects })).toBe("k,v\na,2\nb,1\n");
  expect(readFileSync(rejects, "utf8")).toBe("k,v\nc\n");
});

test.each([
  [{ "a.csv": "k,v\na,1\n", "b.csv": "k,v,w\nb,1,2\n" }, { by: "k" }, "has 3 columns"],
  [{ "a.csv": "k,v\na,1.5\n", "b.csv": "k;v\nb;1,25\n" }, { by: "v" }, "b.csv has decimal commas"],
  [{ "a.csv": "k,v\na,1\n", "b.jsonl": '{"k":"b"}\n' }, { by: "k" }, "--input-format"],
  [{ "a.jsonl": `${'{"k":{"a":[1]}}\n'.repeat(300)}{"k":{"a":2,"n":null,"b":3}}` }, { format: "csv" }, 'the key "b"'],
  [{ "a.csv": "k\nsoon\n" }, { by: "k:time" }, "is not a time"],
  [{ "a.csv": "k\n1\n" }, { executor: { inProcess: false } }, "not on a cluster"],
])("refuses %j", async (inputs, options, message) => {
  expect((await failureOf(sorted(inputs, options))).message).toContain(message);
});

test("the output may be the input, and a cut-off gzip file leaves none", async () => {
  const [path, cutOff] = files({ "a.csv": "k\nb\na\n", "b.csv.gz": gzipSync(many(50_000)).subarray(0, -100) });
  await sortFiles(path, { by: "k", output: path });
  const options = { by: "k", output: path, tmp: dirname(path), memory: "100K" };
  expect((await failureOf(sortFiles(cutOff, options))).code).toBe("DAMAGED");
  expect([readFileSync(path, "utf8"), readdirSync(dirname(path))]).toEqual(["k\na\nb\n", ["a.csv", "b.csv.gz"]]);
});

test("a closed pipe leaves nothing behind", () => {
  const [[path], tmp] = [files({ "a.csv": many(100_000) }), scratchFolder()];
  const script = '"$0" "$1" sort "$2" --by k --memory 1M --tmp "$3" | head -1';
  const { stdout, stderr } = spawnSync("sh", ["-c", script, process.execPath, CLI, path, tmp], { encoding: "utf8" });
  expect([stdout, stderr, readdirSync(tmp)]).toEqual(["k,v\n", "", []]);
});

test("a signal leaves nothing behind", async () => {
  const tmp = scratchFolder();
  const child = spawn(process.execPath, [
    CLI,
    "sort",
    "--by",
    "k",
    "--memory",
    "1M",
    "--tmp",
    tmp,
    "-o",
    join(tmp, "out.csv"),
  ]);
  child.stdin.on("error", () => {}).write(many(100_000));
  await expect.poll(() => readdirSync(tmp).length, { timeout: 10_000 }).toBe(2);
  child.kill("SIGTERM");
  expect([(await once(child, "exit"))[0], readdirSync(tmp)]).toEqual([143, []]);
});

test.each([
  ["a file with only a header comes first", { "a.csv": "k,v\n", "b.csv": "k,v\n10,a\n9,a\n" }],
  ["the first 300 cells are empty", { "a.csv": `k,v\n${",b\n".repeat(300)}10,a\n9,a\n` }],
  ["the first 20,000 cells are empty", { "a.csv": `k,v\n${",bbbbb\n".repeat(20_000)}10,a\n9,a\n` }],
])("a key of numbers is ordered by value when %s", async (_, inputs) => {
  expect(await sorted(inputs, { by: "k", limit: 2 })).toBe("k,v\n9,a\n10,a\n");
});

test("a repeated name loses no field in JSON Lines", async () => {
  expect(await sorted({ "a.csv": "k,v,v\na,1,2\n" }, { format: "jsonl" })).toBe('{"k":"a","v":"1","v_3":"2"}\n');
});

test("long records with long shared starts are cut into parts and merged in passes", async () => {
  const random = seeded(5);
  const items = Array.from(
    { length: 60 },
    () => "a".repeat(random(3) * 20_000) + random(20) + "z".repeat(random(300_000)),
  );
  const input = { "a.log": lines(items) };
  const options = { memory: "1M", threads: 2 };
  expect((await sorted(input, options)) === lines(items.toSorted())).toBe(true);
  expect((await sorted(input, { ...options, unique: true })) === lines([...new Set(items)].sort())).toBe(true);
});

test("a table takes long cells and headings that are not ASCII", async () => {
  const [heading, cell] = ["é".repeat(2 ** 19), `日${"z".repeat(2 ** 20)}`];
  const text = await sorted({ "a.csv": lines([`${heading},n`, `${cell},1`, "日,2"]) }, { by: "n", format: "table" });
  expect(text === lines([`${heading}  n`, `${"-".repeat(1024)}  -`, `${cell}  1`, `日${" ".repeat(1022)}  2`])).toBe(
    true,
  );
});

test("a long table keeps its columns for cells that come after they were fitted", async () => {
  const early = Array.from({ length: 30_000 }, (_, n) => [`a${String(n).padStart(5, "0")}`, "12", "xyz"]);
  const long = "y".repeat(2 ** 20);
  const late = ["b日本,7,", 'c"],,\u001b[0m', `d,3,${long}`];
  const content = lines(["name,n,t", ...early.map((row) => row.join(",")), ...late]);
  expect(await sorted({ "a.csv": content }, { by: "name", format: "table" })).toBe(
    lines([
      "name     n  t",
      "------  --  ---",
      ...early.map((row) => row.join("  ")),
      "b日本    7",
      'c"]         \\u001b[0m',
      `d        3  ${long}`,
    ]),
  );
});
