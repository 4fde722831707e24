import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { aggregate } from "millrace";
import { expect, test } from "vitest";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { compareText, isMissing, isNumber, referenceAggregate, toUnits } from "./reference.js";
import { aggText, poolOf } from "./support.js";

const SEED = Number(process.env.SEED ?? 20270104);
const runs = (numRuns) => ({ seed: SEED, numRuns: numRuns * Number(process.env.RUNS ?? 1) });

const digits = (least, most) =>
  fc.string({ unit: fc.constantFrom(..."0123456789"), minLength: least, maxLength: most, size: "max" });
const signed = (magnitude) => fc.tuple(fc.constantFrom("", "", "-"), magnitude).map((parts) => parts.join(""));
const decimal = (whole, least, most) =>
  signed(fc.tuple(digits(1, whole), digits(least, most)).map(([a, b]) => (b ? `${a}.${b}` : a)));
const missing = fc.constantFrom("", "NA", "null", "NaN");
const anyNumber = fc.oneof(
  decimal(3, 0, 3),
  decimal(19, 0, 0),
  decimal(2, 14, 19),
  decimal(30, 0, 30),
  fc.tuple(decimal(2, 0, 4), fc.integer({ min: -40, max: 40 })).map((parts) => parts.join("e")),
  fc.constantFrom("+1", ".5", "5.", "-0", "9223372036854775807", "-9223372036854775808", "999999999999999999"),
  missing,
);
const NUMBER_STYLES = [
  decimal(2, 1, 1),
  decimal(5, 0, 0),
  decimal(2, 6, 6),
  decimal(4, 0, 9),
  digits(18, 18),
  anyNumber,
];
const piece = fc.constantFrom(
  "a",
  "b",
  "é",
  "e\u0301",
  "€",
  "📦",
  "ﬁ",
  ",",
  '"',
  "\n",
  "\r\n",
  " ",
  "\0",
  "0123456789abcde",
  "x".repeat(130),
);
const text = fc.string({ unit: piece, maxLength: 3 });
const KEY_STYLES = [
  text,
  fc.oneof(decimal(1, 0, 1), missing),
  fc.oneof({ weight: 60, arbitrary: digits(1, 2) }, { weight: 1, arbitrary: text }),
];

const table = fc
  .tuple(...[KEY_STYLES, KEY_STYLES, NUMBER_STYLES, NUMBER_STYLES].map((styles) => fc.constantFrom(...styles)))
  .chain((styles) => fc.array(fc.tuple(...styles, fc.constant("end")), { minLength: 1, maxLength: 700, size: "max" }));
const NAMES = ["a", "b", "x", "y", "z"];
const statistic = fc.oneof(
  fc.tuple(
    fc.constantFrom("count", "sum", "min", "max", "mean", "variance", "stddev", "median", "p0", "p99.9", "p100"),
    fc.constantFrom(2, 3),
  ),
  fc.tuple(fc.constantFrom("count", "distinct", "first", "last"), fc.constantFrom(0, 1, 2)),
  fc.constant(["count", undefined]),
);
const query = fc.record({
  by: fc.shuffledSubarray([0, 1]),
  select: fc.array(statistic, { minLength: 1, maxLength: 5 }),
});
const resources = fc.record({
  threads: fc.constantFrom(1, 2, 7),
  chunkSize: fc.constantFrom(61, 512, 4096, 2 ** 18),
  memory: fc.constantFrom("1K", "100K", "1G"),
});

function toCsv(rows, lineEnd = "\n", quotesAll = false) {
  const field = (cell) => (quotesAll || /[",\r\n]|^ | $/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return [NAMES, ...rows].map((row) => row.map(field).join() + lineEnd).join("");
}

function optionsOf({ by, select }, { threads, ...rest }) {
  return {
    ...rest,
    tmp: scratchFolder(),
    executor: poolOf(threads),
    decimal: ".",
    exactNumbers: true,
    by: by.map((place) => NAMES[place]),
    select: select.map(([name, place], index) => `${name}(${NAMES[place] ?? ""}) as s${index}`),
  };
}

const run = async (path, options) => (await aggregate(path, options)).map(Object.values);

test("any table and query give what csv-parse and BigInt give, whatever the resources", async () => {
  const style = fc.tuple(fc.constantFrom("\n", "\r\n"), fc.boolean());
  const property = fc.asyncProperty(
    table,
    style,
    query,
    resources,
    async (rows, [lineEnd, quotesAll], asked, given) => {
      const csv = toCsv(rows, lineEnd, quotesAll);
      const expected = referenceAggregate(parse(csv, { from: 2, record_delimiter: lineEnd }), asked.by, asked.select);
      expect(await run(scratchFile(csv), optionsOf(asked, given))).toEqual(expected);
    },
  );
  await fc.assert(property, runs(120));
});

test("numbers of one form, with a rare one of another, are read exactly at every width", async () => {
  const stray = fc.oneof(anyNumber, decimal(6, 0, 4), fc.constantFrom("-.5", "-.25", " 1", "1 ", "1e1", "1e-1"));
  const cells = fc.tuple(fc.integer({ min: 1, max: 5 }), fc.nat(5)).chain(([whole, decimals]) =>
    fc.array(
      fc.oneof({ weight: 400, arbitrary: decimal(whole, decimals, decimals) }, { weight: 1, arbitrary: stray }),
      {
        minLength: 600,
        maxLength: 1500,
      },
    ),
  );
  const property = fc.asyncProperty(cells, async (numbers) => {
    const rows = numbers.map((cell, row) => [`${row}`, "-1.", cell, "9", "end"]);
    const asked = { by: [0], select: [["sum", 2]] };
    const options = optionsOf(asked, { threads: 1 });
    expect(await run(scratchFile(toCsv(rows)), options)).toEqual(referenceAggregate(rows, asked.by, asked.select));
  });
  await fc.assert(property, runs(60));
});

test("the same table as JSON Lines, in any key order, gives the same", async () => {
  const orders = fc.array(fc.shuffledSubarray([0, 1, 2, 3, 4], { minLength: 5 }), { minLength: 1, maxLength: 30 });
  const property = fc.asyncProperty(table, orders, query, resources, async (rows, keyOrders, asked, given) => {
    const value = (cell) =>
      /^-?(0|[1-9]\d*)(\.\d+)?(e-?\d+)?$/.test(cell) ? cell : JSON.stringify(cell).replace("📦", "\\ud83d\\udce6");
    const line = (row, index) =>
      keyOrders[index % keyOrders.length]
        .filter((place) => row[place] !== "" || index % 3 !== 1)
        .map((place) => `"${NAMES[place]}":${row[place] === "" && index % 3 === 2 ? "null" : value(row[place])}`);
    const path = scratchFile(rows.map((row, index) => `{${line(row, index)}}\n`).join(""), "input.jsonl");
    expect(await run(path, optionsOf(asked, given))).toEqual(referenceAggregate(rows, asked.by, asked.select));
  });
  await fc.assert(property, runs(50));
});

test("an order and a limit give the head of the sorted rows, as the same bytes for all resources", async () => {
  const limit = fc.option(fc.nat(20), { nil: undefined });
  const property = fc.asyncProperty(table, fc.boolean(), limit, resources, async (rows, descending, most, given) => {
    const asked = { by: [0, 1], select: [["max", 2]] };
    const path = scratchFile(toCsv(rows));
    const options = { ...optionsOf(asked, given), orderBy: descending ? "s0:desc" : "s0", limit: most };
    const order = (a, b) =>
      a === null || b === null
        ? (a === null) - (b === null)
        : Math.sign(Number(toUnits(a) - toUnits(b))) * (descending ? -1 : 1);
    const expected = referenceAggregate(rows, asked.by, asked.select).sort((a, b) => order(a[2], b[2]));
    expect(await run(path, options)).toEqual(expected.slice(0, most));
    const written = { ...options, exactNumbers: undefined };
    const plain = { ...written, executor: undefined, memory: undefined, chunkSize: undefined };
    expect(await aggText(path, written)).toBe(await aggText(path, plain));
  });
  await fc.assert(property, runs(30));
});

test("a filter keeps the rows that the same condition keeps in JavaScript", async () => {
  const OPERATORS = {
    "<": (o) => o < 0,
    "<=": (o) => o <= 0,
    "=": (o) => o === 0,
    "!=": (o) => o !== 0,
    ">": (o) => o > 0,
  };
  const operator = fc.constantFrom(...Object.keys(OPERATORS));
  const quoted = (value) => `'${value}'`;
  const leaf = fc.oneof(
    fc.tuple(operator, anyNumber.filter(isNumber)).map(([op, bound]) => ({
      text: `x ${op} ${bound}`,
      holds: (row) => (isMissing(row[2]) ? null : OPERATORS[op](Number(toUnits(row[2]) - toUnits(bound)))),
    })),
    fc.tuple(operator, text).map(([op, bound]) => ({
      text: `a ${op} ${quoted(bound)}`,
      holds: (row) => OPERATORS[op](compareText(row[0].normalize(), bound.normalize())),
    })),
    piece.map((part) => ({
      text: `a contains ${quoted(part)}`,
      holds: (row) => row[0].normalize().includes(part.normalize()),
    })),
    fc.array(text, { minLength: 1 }).map((list) => ({
      text: `b in (${list.map(quoted)})`,
      holds: (row) => list.some((item) => item.normalize() === row[1].normalize()),
    })),
    fc.constant({ text: "y is missing", holds: (row) => isMissing(row[3]) }),
  );
  const { condition } = fc.letrec((tie) => ({
    condition: fc.oneof(
      { maxDepth: 3 },
      leaf,
      tie("condition").map((inner) => ({
        text: `not (${inner.text})`,
        holds: (row) => (inner.holds(row) === null ? null : !inner.holds(row)),
      })),
      fc.tuple(tie("condition"), fc.boolean(), tie("condition")).map(([a, isOr, b]) => ({
        text: `(${a.text}) ${isOr ? "or" : "and"} (${b.text})`,
        holds: (row) => [isOr, null, !isOr].find((outcome) => [a.holds(row), b.holds(row)].includes(outcome)),
      })),
    ),
  }));
  const property = fc.asyncProperty(table, condition, resources, async (rows, { text: where, holds }, given) => {
    const asked = {
      by: [0],
      select: [
        ["count", undefined],
        ["sum", 3],
      ],
    };
    const expected = referenceAggregate(rows.filter(holds), asked.by, asked.select);
    expect(await run(scratchFile(toCsv(rows)), { ...optionsOf(asked, given), where })).toEqual(expected);
  });
  await fc.assert(property, runs(60));
});

const damage = (pieces) =>
  fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ...pieces)), { minLength: 1, maxLength: 3 });
const damaged = (whole, edits) =>
  edits.reduce(
    (body, [place, cut, put]) => body.slice(0, place % body.length) + put + body.slice((place % body.length) + cut),
    whole,
  );

test("a damaged table gives an error or the reference's answer", async () => {
  const rows = fc.array(fc.tuple(fc.constantFrom("p", "q,r", 's"t', "u\nv"), decimal(2, 0, 2)), {
    minLength: 3,
    maxLength: 40,
  });
  let answeredCount = 0;
  const property = fc.asyncProperty(
    rows,
    damage(['"', ",", "\n", "x", "-", "."]),
    resources,
    async (cells, edits, given) => {
      const body = damaged(toCsv(cells).slice(NAMES.join().length + 1), edits);
      const asked = {
        by: [0],
        select: [
          ["distinct", 1],
          ["count", undefined],
        ],
      };
      const options = { ...optionsOf(asked, given), delimiter: "," };
      const outcome = await run(scratchFile(`a,b\n${body}`), options).catch((error) => error);
      if (outcome instanceof Error) return void expect(outcome.code).toBe("BAD_RECORD");
      const records = parse(body, { relax_quotes: true, relax_column_count: true }).filter(
        (row) => row.join("") !== "",
      );
      expect(outcome).toEqual(referenceAggregate(records, asked.by, asked.select));
      answeredCount++;
    },
  );
  await fc.assert(property, runs(300));
  expect(answeredCount).toBeGreaterThan(20);
});

test("damaged JSON is refused on exactly the lines that JSON.parse refuses", async () => {
  const record = fc.record({
    k: fc.constantFrom("p", 'q"\\', "é\n"),
    n: fc.record({ v: fc.integer() }),
    other: fc.jsonValue({ maxDepth: 2 }),
  });
  const edits = damage([...'"{}[],:\\ 0-.eu', "\t", "true", "\u0001"]);
  const lines = fc.array(fc.tuple(record, fc.option(edits)), { minLength: 1, maxLength: 60, size: "max" });
  const isObject = (line) => {
    try {
      return JSON.parse(line).constructor === Object;
    } catch {
      return false;
    }
  };
  const property = fc.asyncProperty(lines, async (made) => {
    const texts = ['{"k":"p","n":{"v":1}}', ...made.map(([value, edit]) => damaged(JSON.stringify(value), edit ?? []))];
    const options = { select: "count(), count(n.v)", onError: "skip" };
    const good = texts.filter(isObject).map((line) => JSON.parse(line));
    const [row] = await run(scratchFile(texts.join("\n"), "input.jsonl"), options);
    expect(row).toEqual([good.length, good.filter(({ n }) => n?.v !== undefined).length]);
  });
  await fc.assert(property, runs(150));
});

test("damaged filter text gives a result or a usage error", async () => {
  const path = scratchFile("a,x\np,1\nq,2\n");
  const whole = "not (a in ('p', 'r') or x >= 1.5) and a starts with 'q' and \"x\" is not missing";
  const property = fc.asyncProperty(damage([..."()'\",<=!$: -", "not", "and"]), async (edits) => {
    const outcome = await aggregate(path, { where: damaged(whole, edits) }).catch((error) => error);
    expect(outcome.code ?? outcome.length).toBeOneOf([1, "INVALID_OPTION", "UNKNOWN_COLUMN", "BAD_RECORD"]);
  });
  await fc.assert(property, runs(300));
});
