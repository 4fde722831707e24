import { aggregate, MillraceError, rows } from "millrace";
import { expect, test } from "vitest";
import { poolOf } from "../sort/support.js";
import { scratchFile } from "../support/scratch.js";
import { expressionsOf } from "./expressions.js";
import { aggregateQuery } from "./queries.js";
import { randomOf, seeds } from "./random.js";
import { randomRecords, WRITERS } from "./tables.js";

/** The codes that blame the query or the data. A trap has another, and a job that hangs ends as ABORTED. */
const USER_ERRORS = ["INVALID_OPTION", "UNKNOWN_COLUMN", "BAD_RECORD", "AMBIGUOUS_INPUT", "LIMIT_EXCEEDED"];
const HANG_MS = 10_000;

const STRAYS = [
  ..."()'\",.*-%$:\\[;\0\n📦\ud800",
  ...["::", "||", "//", "--", "/*", "$0", "$99", "$x", ":num", ":desc", "''", "'('", "'%'", "'\\9'", "()"],
  ...["null", "true", "not", "and", "in", "is", "as", "case", "end", "interval", "filter", "distinct", "date"],
  ...["count()", "sum(qty)", "note", "at", "big", "__proto__", "constructor"],
];
const EXTREME_NUMBERS = [
  "0",
  "-1",
  "0.5",
  "2147483648",
  "-9223372036854775808",
  "1e308",
  "1e-400",
  "1e99999",
  "9".repeat(60),
];

function damage(random, text) {
  const tokens = text.match(/'(?:[^']|'')*'|[\w.]+|\s+|./gsu) ?? [""];
  const anywhere = () => random.below(tokens.length);
  const replaceOne = (pattern, replacement) => {
    const places = [...tokens.keys()].filter((at) => pattern.test(tokens[at]));
    tokens[places.length ? random.pick(places) : anywhere()] = replacement;
  };
  random.pick([
    () => tokens.splice(anywhere(), random.between(1, 3)),
    () => tokens.splice(anywhere(), random.below(2), random.pick(STRAYS)),
    () => tokens.splice(anywhere(), 0, tokens[anywhere()].repeat(random.pick([1, 2, 3000]))),
    () => tokens.splice(0, tokens.length, text.slice(0, random.below(text.length + 1))),
    // These keep the syntax, so that the damage reaches the binder and the kernel.
    () => replaceOne(/^\d/, random.pick(EXTREME_NUMBERS)),
    () => replaceOne(/^\d/, random.pick(EXTREME_NUMBERS)),
    () => replaceOne(/^['\d]/, random.pick(["null", "''", "'('", "'%Q'", "true", "note", "at", "big"])),
    () => replaceOne(/^(qty|price|rate|big|city|note|at|due)$/, random.pick(["null", "note", "at", "big", "1e308"])),
  ])();
  return tokens.join("");
}

test.each(seeds(4))("a damaged expression gives a result or a user's error, seed %i", async (seed) => {
  const random = randomOf(seed);
  const format = seed % 2 ? "csv" : "jsonl";
  const input = scratchFile(WRITERS[format](random, randomRecords(random, 40)), `input.${format}`);
  const make = expressionsOf(random);
  const scalar = () => make.of(random.pick(["decimal", "double", "text", "time", "date", "boolean"]), 2).text;
  const statistic = () => aggregateQuery(random).outputs.s0.text;
  const uses = [
    [rows, "select", scalar],
    [rows, "where", () => make.boolean(2).text],
    [aggregate, "by", scalar],
    [aggregate, "select", statistic],
    [aggregate, "having", () => `${statistic()} is not null`],
    [aggregate, "orderBy", statistic],
  ];
  let resultCount = 0;
  for (let round = 0; round < 250; round++) {
    const [run, option, valid] = random.pick(uses);
    const once = damage(random, valid());
    const expression = random.oneIn(4) ? damage(random, once) : once;
    try {
      await run(input, { [option]: expression, executor: poolOf(1), signal: AbortSignal.timeout(HANG_MS) });
      resultCount++;
    } catch (error) {
      const isUserError = error instanceof MillraceError && USER_ERRORS.includes(error.code);
      expect.soft(isUserError, `seed ${seed}, ${option}: ${JSON.stringify(expression)}\n${error.stack}`).toBe(true);
    }
  }
  expect(resultCount, "some damaged expressions must still run, or the kernel is not tested").toBeGreaterThan(10);
});
