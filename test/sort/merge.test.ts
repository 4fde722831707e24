import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { mergeFiles } from "millrace";
import { expect, test } from "vitest";
import { EXAMPLES } from "../aggregate/support.js";
import { CLI, millrace } from "../support/cli.js";
import { failureOf, files, lines, merged, poolOf, seeded } from "./support.js";

const at = (ms) => new Date(Date.UTC(2026, 2, 1) + ms).toISOString();
const inParts = () => ({ executor: poolOf(2), chunkSize: 200 });

test.each([
  ["other columns", { "a.csv": "k,v\na,1\n", "b.csv": "v,k\n2,b\n" }, { by: "k" }, "k,v\na,1\nb,2\n"],
  [
    "other dialects",
    { "a.csv": "k,v\nb,1", "b.tsv": "k\tv\r\na,\t2\r\n", "c.csv": "" },
    { by: "k" },
    'k,v\n"a,",2\nb,1\n',
  ],
  ["other line ends", { a: "b\n", b: "a\r\nc\r\n" }, {}, "a\nb\nc\n"],
  ["zones", { a: "2026-03-01T08:00:00Z q\n", b: "2026-03-01T12:00:00+05:00 p\n" }, { byTime: true }, /p\n.* q\n$/],
  [
    "a zone for bare times",
    { a: "2026-03-01T11:30:00Z q\n", b: "2026-03-01 12:00:00,5 p\n" },
    { byTime: true, timezone: "Europe/Berlin" },
    /p\n.* q\n$/,
  ],
  [
    "stack traces",
    { a: `top\n${at(1)} a\n  at ${at(9)}\n\nCaused ${at(8)}\n${at(3)} c\n`, b: `${at(0)} z\n${at(2)} b\n` },
    { byTime: true },
    /z\ntop\n.* a\n {2}at .*\n\nCaused .*\n.* b\n.* c\n$/,
  ],
  [
    "logs of many kinds",
    {
      a: '10.1.20.3 - - [01/Mar/2026:01:00:04 +0100] "GET /" e\n',
      b: "1772323203.5 d\n",
      c: '{"id":1999999999,"ts":1772323202000} c\n',
      d: "[2026-03-01 00:00:01.000000002] b\n",
      e: "<34>1 2026-03-01T00:00:01.000000001Z a\n",
    },
    { byTime: true },
    / a\n.* b\n.* c\n.* d\n.* e\n$/,
  ],
  [
    "coloured logs",
    { a: `${at(1)} a\n\x1b[32m${at(4)} d\n`, b: `I \x1b[2m${at(2)}\x1b[0m b\nI ${at(3)} c\n` },
    { byTime: true },
    / a\n.* b\n.* c\n.* d\n$/,
  ],
  ["syslog", { a: "Mar 10 00:00:00 h b\n", b: "Mar  9 23:00:00 h a\n" }, { byTime: true }, / a\n.* b\n$/],
  ["a pattern", { a: "02|01|2026 b\n", b: "03|01|2025 a\n" }, { byTime: true, dateFormat: "%d|%m|%Y" }, / a\n.* b\n$/],
  [
    "a range",
    { a: lines([0, 1, 2, 3].map(at)) },
    { byTime: true, since: at(1), until: new Date(at(3)) },
    lines([1, 2].map(at)),
  ],
  ["a range, and no time", { "a.csv": `k,t\na,${at(1)}\nb,\n` }, { by: "t", since: at(0) }, `k,t\na,${at(1)}\n`],
  [
    "an offset after a number that is none",
    { a: "2026-03-01 12:00:00 -01000 a\n2026-03-01 12:00:01 -0100 c\n", b: "2026-03-01 12:30:00 b\n" },
    { byTime: true },
    / a\n.* b\n.* c\n$/,
  ],
  ["labelled lines", { a: `${at(1)} x\n y\n` }, { byTime: true, label: true }, /^\/.*\/a: 2026.* x\n y\n$/],
  [
    "labelled rows",
    { "a.csv": "k,v\na,1\n", "b.csv": "v,k\n2,b\n" },
    { by: "k", label: true },
    /^file,k,v\n.*a.csv,a,1\n.*b.csv,b,2\n$/,
  ],
  [
    "labelled JSON",
    { "a.jsonl": '{"file":1}\n{ }\n' },
    { by: "file", label: true },
    /^\{"_file":".*","file":1\}\n\{"_file":".*" \}\n$/,
  ],
])("%s", async (_, inputs, options, expected) => {
  for (const resources of [{}, inParts()]) {
    const text = await merged(inputs, { ...options, ...resources });
    expect(text).toEqual(typeof expected === "string" ? expected : expect.stringMatching(expected));
  }
});

test.each([
  [{ a: "10\n30\n20\n", b: "15\n" }, { by: "1" }, /\/a, line 3: .*"20" comes after "30"/],
  [{ "a.csv": "k,n\nb,2\nb,-1\nb,3\n" }, { by: "k:desc,n:desc" }, /line 4: .*"b, 3" comes after "b, -1"/],
  [{ a: lines([0, 2500, 100].map(at)) }, { byTime: true }, /line 3: .*00.1Z" comes after .*02.5Z".*--window 3s/],
  [{ a: lines([0, 9000, 100].map(at)) }, { byTime: true, window: "5s" }, /line 3: .*--window 9s/],
  [{ a: Buffer.from("b\xffy\na\xfex\n", "latin1") }, {}, /"a\uFFFDx" comes after "b\uFFFDy"/],
  [{ a: "no\ntimes\n" }, { byTime: true }, /--date-format/],
  [{ a: "03/04/2026 12:00 x\n" }, { byTime: true }, /dmy/],
  [{ "a.csv": 'k\na\n"b\nc\n' }, { by: "k" }, /line 3: a quote is never closed/],
  [{ "a.jsonl": '{"key":1}\n' }, { by: "kye" }, /no column "kye"/],
  [{ a: "1\n" }, { window: "5s" }, /need --by-time/],
])("refuses %j", async (inputs, options, message) => {
  expect((await failureOf(merged(inputs, options))).message).toMatch(message);
});

test("agrees with a stable sort in memory, however the inputs are cut", async () => {
  for (let seed = 0; seed < 90; seed++) {
    const below = seeded(seed);
    const keyCount = [3, 300, 1e6][below(3)];
    // Quoted text that looks like rows misleads the search for a cut.
    const noteOf = () => (seed % 2 && below(9) === 0 ? `"\n${below(keyCount)},x,y\n${below(keyCount)},x,"` : "n");
    const inputs = Array.from({ length: 1 + below(6) }, (_, input) =>
      Array.from({ length: below(1200) }, (_, row) => [below(keyCount), `${input}.${row}`, noteOf()]).sort(
        (a, b) => a[0] - b[0],
      ),
    );
    const unique = [false, "first", "last"][below(3)];
    const limit = below(5) ? undefined : below(60);
    const expected = inputs
      .flat()
      .sort((a, b) => a[0] - b[0])
      .filter((row, place, all) => !unique || row[0] !== all[place + (unique === "last" ? 1 : -1)]?.[0])
      .slice(0, limit);
    const csv = (rows) => `k,id,note\n${lines(rows)}`;
    const paths = files(
      Object.fromEntries(inputs.map((rows, input) => [`${input}.csv`, seed % 10 ? csv(rows) : gzipSync(csv(rows))])),
    );
    if (seed % 10 === 5) paths[0] = Readable.from([readFileSync(paths[0])]);
    const resources = {
      executor: poolOf([1, 2, 7][seed % 3]),
      memory: ["1K", "1G"][below(2)],
      chunkSize: 10 + below(900),
    };
    expect(await merged(paths, { by: "k:num", unique, limit, ...resources }), `seed ${seed}`).toBe(csv(expected));
  }
});

test("keys that tie in their first bytes are ordered by the rest, then by input", async () => {
  for (let seed = 0; seed < 30; seed++) {
    const below = seeded(seed);
    const alphabet = ["ab", "\x01\x02", "\xfd\xfe\xff"][seed % 3];
    const word = (length) => Array.from({ length }, () => alphabet[below(alphabet.length)]).join("");
    const prefixes = [word(6 + below(15)), word(6 + below(15))];
    const reverse = seed % 2 === 1;
    const compare = ([a], [b]) => (Number(a > b) - Number(a < b)) * (reverse ? -1 : 1);
    const inputs = Array.from({ length: [1, 2, 3, 17, 40][seed % 5] }, (_, input) =>
      Array.from({ length: below(200) }, () => [prefixes[below(2)] + word(below(4)), input]).sort(compare),
    );
    const bytesOf = (rows) =>
      Buffer.from(lines(rows.map(([key, input]) => `${input} ${key} ${"x".repeat(input * 5)}`)), "latin1");
    const paths = files({ ...inputs.map(bytesOf) });
    const output = join(dirname(paths[0]), "merged");
    const resources = below(2) ? inParts() : {};
    await mergeFiles(paths, { by: "2:text", inputFormat: "lines", reverse, output, ...resources });
    expect(readFileSync(output).equals(bytesOf(inputs.flat().sort(compare))), `seed ${seed}`).toBe(true);
  }
});

test("logs keep their records whole, in parts and through a window", async () => {
  for (let seed = 0; seed < 20; seed++) {
    const below = seeded(seed);
    const jitter = seed % 2 ? 5000 : 0;
    const logs = [0, 1, 2].map((log) => {
      let clock = 0;
      return Array.from({ length: 800 }, (_, row) => {
        clock += below(4) * 100;
        const ms = clock + below(jitter + 1);
        return { ms, text: `${at(ms)} ${log}.${row}${"\n  at frame".repeat(below(5) ? 0 : below(9))}` };
      });
    });
    const textOf = (records) => lines(records.map(({ text }) => text));
    const options = { byTime: true, window: jitter ? "5s" : undefined, ...inParts() };
    expect(await merged({ ...logs.map(textOf) }, options), `seed ${seed}`).toBe(
      textOf(logs.flat().sort((a, b) => a.ms - b.ms)),
    );
  }
});

test("a record out of order is found on its true line, wherever the cuts fall", async () => {
  for (let wrong = 1; wrong < 3000; wrong += 97) {
    for (const shift of [-2, -5000]) {
      const rows = Array.from({ length: 3000 }, (_, row) => `${row === wrong ? row + shift : row},"a\nb"`);
      const inputs = { "a.csv": `k,v\n${lines(rows)}`, "b.csv": "k,v\n7,x\n" };
      const error = await failureOf(merged(inputs, { by: "k", ...inParts() }));
      expect([error.code, error.position.line]).toEqual(["NOT_SORTED", 2 + wrong * 2]);
    }
  }
});

test("bad records are kept in input order", async () => {
  const rows = Array.from({ length: 3000 }, (_, row) => (row % 100 === 50 ? `${row}` : `${row},x`));
  const paths = files({ "a.csv": `k,v\n${lines(rows)}`, "b.csv": `k,v\n${lines(rows)}` });
  const rejects = join(dirname(paths[0]), "rejects.csv");
  const good = rows.filter((row) => row.includes(","));
  expect(await merged(paths, { by: "k", rejects, unique: true, ...inParts() })).toBe(`k,v\n${lines(good)}`);
  expect(readFileSync(rejects, "utf8")).toBe(`k,v\n${lines(rows.filter((row) => !row.includes(","))).repeat(2)}`);
});

test.each(["log", "log.gz"])("merges 200 .%s files with 64 descriptors", (extension) => {
  const keys = Array.from({ length: 200 }, (_, file) => `k${1000 + ((file * 37) % 200)}`);
  const pack = extension === "log" ? String : gzipSync;
  const paths = files(Object.fromEntries(keys.map((key) => [`${key}.${extension}`, pack(`${key}\n`)])));
  const script = 'ulimit -n 64; exec "$0" "$@"';
  const text = execFileSync("sh", ["-c", script, process.execPath, CLI, "merge", "--threads", "2", ...paths], {
    encoding: "utf8",
  });
  expect(text).toBe(lines(keys.sort()));
});

test("merges many compressed files that hold no records", async () => {
  const empty = Array.from({ length: 20 }, (_, file) => [`${file}.csv.gz`, gzipSync("k,v\n")]);
  expect(await merged({ ...Object.fromEntries(empty), "a.csv": "k,v\na,1\n" }, { by: "k" })).toBe("k,v\na,1\n");
});

test("gives the bytes of GNU sort -m, with standard input among the files", () => {
  const below = seeded(1);
  const [a, b] = [0, 1].map(() => lines(Array.from({ length: 20_000 }, () => `k${below(5000)} ${below(9)}`).sort()));
  const paths = files({ "a.log": a, "b.log": b });
  const gnu = execFileSync("sort", ["-m", "-s", "-k1,1", ...paths], {
    env: { ...process.env, LC_ALL: "C" },
    encoding: "utf8",
  });
  expect(millrace(["merge", "--by", "1", paths[0], "-"], { input: b }).stdout).toBe(gnu);
});

test("the example runs", () => {
  const text = execFileSync(process.execPath, [join(EXAMPLES, "sort-and-merge.mjs")], { encoding: "utf8" });
  expect(text).toMatch(
    /^date,region(.*\n){5}.*job 41\n.*job 41 done\n.*job 42\n.*failed\nError.*\n(.* at .*\n){2}.*502\n.*try\n$/,
  );
});

test("an abort ends a merge that waits on a stream", async () => {
  const stream = new Readable({ read() {} });
  stream.push("a\n".repeat(100_000));
  const signal = AbortSignal.timeout(200);
  expect((await failureOf(merged([...files({ b: "b\n" }), stream], { signal }))).code).toBe("ABORTED");
});

test("records far longer than a piece or a probe stay whole", async () => {
  const long = (letter) => letter.repeat(1_500_000);
  const inputs = { "a.log": lines(["a", long("c"), "e"]), "b.log": lines([long("b"), "d"]) };
  const text = await merged(inputs, { executor: poolOf(2), chunkSize: 4000 });
  expect(text === lines(["a", long("b"), long("c"), "d", "e"])).toBe(true);
});

test("sorted files are merged in parts by the pool, to their ends", async () => {
  const rowCounts = [];
  const pool = poolOf(2);
  const counted = (job) => (result, index) => {
    rowCounts.push(result.rowCount);
    return job.onResult(result, index);
  };
  const executor = {
    concurrency: 2,
    inProcess: true,
    execute: (job) => pool.execute({ ...job, onResult: counted(job) }),
  };
  const logs = [0, 1, 2].map((log) => lines(Array.from({ length: 3000 }, (_, row) => at(row * (log + 1)))));
  await merged({ ...logs }, { byTime: true, executor, chunkSize: 500 });
  expect(rowCounts.length).toBeGreaterThan(10);
  expect(rowCounts.reduce((sum, count) => sum + count)).toBe(9000);
});
