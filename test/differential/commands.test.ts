import { parse } from "csv-parse/sync";
import { aggregate, describe, mergeFileBatches, rowBatches, rows, sortBatches } from "millrace";
import { expect, onTestFinished, test } from "vitest";
import { files, poolOf } from "../sort/support.js";
import { millrace } from "../support/cli.js";
import { quote } from "./expressions.js";
import { firstDifference, openOracle, plainDigits } from "./oracle.js";
import { aggregateQuery, aliased, conjunction, randomFilters, rowsQuery, sortQuery } from "./queries.js";
import { randomOf, seeds } from "./random.js";
import { ALL_COLUMNS, COLUMNS, randomRecords, WORDS, WRITERS } from "./tables.js";

const RECORD_COUNT = 900;

/** A seed's records, in DuckDB and in one to three files. Odd seeds are CSV, and even ones JSON Lines. */
async function tableOf(seed, count = RECORD_COUNT) {
  const random = randomOf(seed);
  const records = randomRecords(random, count);
  const oracle = await openOracle(records);
  onTestFinished(oracle.close);
  const format = seed % 2 ? "csv" : "jsonl";
  const fileCount = random.between(1, 3);

  /** Writes the records in the given order. Each file holds one range of ids. */
  function write(ordered, parts) {
    const partOf = (record) => Math.floor(((record.id - 1) * parts) / count);
    const contents = Array.from({ length: parts }, (_, part) => {
      const own = ordered.filter((record) => partOf(record) === part);
      return [`part-${part}.${format}`, WRITERS[format](random, own)];
    });
    return files(Object.fromEntries(contents));
  }
  return { seed, format, random, records, oracle, write, inputs: write(records, fileCount) };
}

const randomResources = ({ pick }) => ({
  threads: pick([1, 2, 3]),
  chunkSize: pick(["1K", "7K", "512K"]),
  memory: pick(["1M", "1G"]),
});

async function collect(batches) {
  const all = [];
  for await (const batch of batches) all.push(...batch);
  return all;
}

/** Runs one query on both sides. A difference fails the test, but its other queries still run. */
async function check(table, query, run, { spelling, resources } = {}) {
  const { seed, random, records, oracle } = table;
  spelling ??= random.pick(["values", "exactNumbers"]);
  const options = { ...query.options, ...randomResources(random), ...resources };
  if (spelling === "exactNumbers") options.exactNumbers = true;
  const expected = await oracle.ask(query.sql);
  let difference: string;
  try {
    difference = firstDifference(await run(options), expected, query.outputs, spelling, records);
  } catch (error) {
    difference = error.stack;
  }
  const report = difference && `seed ${seed}: ${difference}\noptions:  ${JSON.stringify(options)}`;
  expect.soft(difference === undefined, report).toBe(true);
}

const pooled = (options) => ({ ...options, executor: poolOf(options.threads) });

test.each(seeds(6))("rows gives DuckDB's rows, seed %i", async (seed) => {
  const table = await tableOf(seed);
  for (let round = 0; round < 30; round++) {
    const read = round % 2 ? rows : (inputs, options) => collect(rowBatches(inputs, options));
    await check(table, rowsQuery(table.random), (options) => read(table.inputs, pooled(options)));
  }
});

test.each(seeds(6))("aggregate gives DuckDB's groups, seed %i", async (seed) => {
  const table = await tableOf(seed);
  for (let round = 0; round < 20; round++) {
    await check(table, aggregateQuery(table.random), (options) => aggregate(table.inputs, pooled(options)));
  }
});

test.each(seeds(4))("sort gives DuckDB's order, seed %i", async (seed) => {
  const table = await tableOf(seed);
  for (let round = 0; round < 12; round++) {
    await check(table, sortQuery(table.random), (options) => collect(sortBatches(table.inputs, pooled(options))));
  }
});

test.each(seeds(4))("merge gives DuckDB's order, seed %i", async (seed) => {
  const table = await tableOf(seed);
  for (let round = 0; round < 8; round++) {
    const query = sortQuery(table.random);
    const ids = await table.oracle.ask(`select id from records order by ${query.orderSql}`);
    const ordered = ids.map(({ id }) => table.records[id - 1]);
    const inputs = table.write(ordered, table.random.between(2, 4));
    await check(table, query, (options) => collect(mergeFileBatches(inputs, pooled(options))));
  }
});

test.each(seeds(2))("a table larger than the memory limit gives DuckDB's results, seed %i", async (seed) => {
  const table = await tableOf(seed, 20_000);
  const small = { resources: { memory: "1M", chunkSize: "32K" } };
  for (let round = 0; round < 2; round++) {
    const sort = (options) => collect(sortBatches(table.inputs, pooled(options)));
    await check(table, sortQuery(table.random), sort, small);
    const manyGroups = aggregateQuery(table.random, { manyGroups: true });
    await check(table, manyGroups, (options) => aggregate(table.inputs, pooled(options)), small);
  }
});

test.each(seeds(4))("describe profiles the records that DuckDB's filter keeps, seed %i", async (seed) => {
  const { random, oracle, inputs } = await tableOf(seed);
  for (let round = 0; round < 6; round++) {
    const filters = randomFilters(random, 1);
    const options = { where: filters.map(({ text }) => text), ...randomResources(random) };
    const facts = COLUMNS.map(({ name }) => `[count("${name}")::text, min("${name}")::text, max("${name}")::text]`);
    const [expected] = await oracle.ask(
      `select count(*)::int as count, [${facts}] as facts from records where ${conjunction(filters)}`,
    );
    const context = `seed ${seed}: ${JSON.stringify(options)}`;
    const profile = await describe(inputs, pooled(options)).catch((error) => expect.fail(`${context}\n${error.stack}`));
    expect(profile.rows, context).toBe(expected.count);
    for (const [index, { name, type }] of COLUMNS.entries()) {
      const [present, min, max] = expected.facts[index];
      // A column with no value left has no kind, and in JSON it need not be listed.
      if (present === "0") continue;
      const range =
        type === "decimal" ? { kind: "number", min: plainDigits(min), max: plainDigits(max) } : { kind: type };
      const found = profile.columns.find((candidate) => candidate.name === name);
      expect(found, context).toMatchObject({ missing: expected.count - present, ...range });
    }
  }
});

test.each(seeds(2))("params are values, whatever they hold, seed %i", async (seed) => {
  const table = await tableOf(seed);
  const { between, list, pick } = table.random;
  for (let round = 0; round < 8; round++) {
    const word = () => pick([...WORDS, "it's", "' or true or '", "$least", "qty"]);
    const params = { least: between(-9, 9), factor: between(1, 999) / 100, tag: word(), cities: list(1, 6, word) };
    const outputs = {
      n: { type: "decimal", text: "id + 0" },
      cost: { type: "decimal", text: "price * $factor" },
      label: { type: "text", text: "city || $tag" },
    };
    const query = {
      outputs,
      options: { select: aliased(outputs), where: "qty >= $least and city in $cities", params },
      sql: `select id as n, price * ${params.factor} as cost, city || ${quote(params.tag)} as label from records
        where qty >= ${params.least} and city in (${params.cities.map(quote)}) order by id`,
    };
    await check(table, query, (options) => rows(table.inputs, pooled(options)));
  }
});

test.each(seeds(2))("columns that are passed through keep their values, seed %i", async (seed) => {
  const { random, records, inputs, format } = await tableOf(seed);
  for (const inferTypes of [false, true]) {
    const isTyped = inferTypes || format === "jsonl";
    const libraryValue = (cell, type) => {
      if (type === "decimal" && isTyped) return cell === null ? null : Number(cell);
      return format === "csv" ? (cell ?? "") : cell;
    };
    const passed = ALL_COLUMNS.filter(({ type }) => !inferTypes || type === "decimal");
    const options = { select: passed.map(({ name }) => name), inferTypes, ...randomResources(random) };
    const expected = records.map((record) => passed.map(({ name, type }) => libraryValue(record[name], type)));
    const actual = (await rows(inputs, pooled(options))).map((row) => passed.map(({ name }) => row[name]));
    // JSON text makes -0 equal to 0, and an absent key equal to null.
    expect(actual.map((row) => JSON.stringify(row))).toEqual(expected.map((row) => JSON.stringify(row)));
  }
});

function commandLine({ select, ...options }) {
  const items =
    typeof select === "string" || Array.isArray(select)
      ? select
      : Object.entries(select).map(([name, text]) => `${text} as ${name}`);
  return Object.entries({ select: items, ...options }).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/, (capital) => `-${capital.toLowerCase()}`)}`;
    if (name === "where") return value.map((condition) => `${flag}=${condition}`);
    return `${flag}=${[value].flat().join(", ")}`;
  });
}

test.each(seeds(2))("the command prints DuckDB's results, seed %i", async (seed) => {
  const table = await tableOf(seed);
  for (const [command, makeQuery] of Object.entries({ rows: rowsQuery, agg: aggregateQuery, sort: sortQuery })) {
    const run = (options) => {
      const { status, stdout, stderr } = millrace([command, ...table.inputs, "--format=csv", ...commandLine(options)]);
      if (status !== 0) throw new Error(`${command} ended with ${status}: ${stderr}`);
      return parse(stdout, { columns: true });
    };
    for (let round = 0; round < 3; round++) await check(table, makeQuery(table.random), run, { spelling: "csv" });
  }
});
