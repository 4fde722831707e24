import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { aggregate, describe as describeFile, oneBrc } from "millrace";
import { describe, expect, test } from "vitest";
import { DATA, failureOf, hasData } from "./support.js";

function filesIn(folder, pattern) {
  const names = readdirSync(join(DATA, folder)).filter((name) => pattern.test(name));
  expect(names.length).toBeGreaterThan(10);
  return names.map((name) => join(DATA, folder, name));
}

const real = (name) => join(DATA, "real", name);
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

/** Groups by every column, which gives the file's rows back. */
async function rowsOf(file, names, options) {
  const by = names.map((name) => `"${name}"`);
  const groups = await aggregate(file, { by, exactKeys: true, ...options });
  return groups.flatMap(({ "count()": count, ...row }) => Array(count).fill(row));
}

describe.skipIf(!hasData)("public data", () => {
  test("the challenge's samples", async () => {
    for (const file of filesIn("1brc", /^measurements.*\.txt$/)) {
      expect(await oneBrc(file), file).toBe(readFileSync(file.replace(/txt$/, "out"), "utf8").trimEnd());
    }
  });

  test("csv-spectrum", async () => {
    for (const file of filesIn("csv-spectrum", /\.csv$/)) {
      const expected = JSON.parse(readFileSync(file.replace(/csv$/, "json"), "utf8"));
      expect(sorted(await rowsOf(file, Object.keys(expected[0]))), file).toEqual(sorted(expected));
    }
  });

  test("weather stations", async () => {
    const select = { rows: "count()", names: "distinct(1)" };
    expect(await aggregate(real("weather_stations.csv"), { select })).toEqual([{ rows: 44_691, names: 41_343 }]);
  });

  test("Seattle weather", async () => {
    const select = { days: "count()", fall: "sum(precipitation)" };
    const rows = await aggregate(real("seattle-weather.csv"), { by: "weather", select });
    expect(rows).toContainEqual({ weather: "rain", days: 641, fall: 4203.6 });
    expect(rows).toContainEqual({ weather: "snow", days: 26, fall: 222.4 });
  });

  test.each([
    ["birdstrikes.csv", 10_000, "utf-8"],
    ["avengers.csv", 173, "windows-1252"],
  ])("%s has the rows that csv-parse finds", async (name, count, encoding) => {
    const expected = parse(new TextDecoder(encoding).decode(readFileSync(real(name))), { columns: true });
    expect(sorted(await rowsOf(real(name), Object.keys(expected[0]), { encoding }))).toEqual(sorted(expected));
    expect((await describeFile(real(name), { encoding })).rows).toBe(count);
  });

  test("bytes that are not UTF-8 matter only in a column in use", async () => {
    expect(await aggregate(real("avengers.csv"))).toEqual([{ "count()": 173 }]);
    expect((await failureOf(aggregate(real("avengers.csv"), { by: "Notes" }))).message).toMatch("--encoding");
  });
});
