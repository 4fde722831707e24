import { aggregate, describe as describeFiles } from "millrace";
import { describe, expect, test } from "vitest";
import { lines } from "../rows/support.js";
import { millrace } from "../support/cli.js";
import { scratchFile } from "../support/scratch.js";

const placesUpTo = (width) => Array.from({ length: width }, (_, place) => place);
/** Each cell tells its row and column. Every third column is text. */
const cell = (row, place) => `${place % 3 === 2 ? "w" : ""}${place * 10 + row}`;
const tableOf = (places, rows) =>
  `${places.map((place) => `c${place}`)}\n${lines(rows.length, (n) => places.map((place) => cell(rows[n], place)))}`;

describe.each([4000, 60_000])("with %i columns", (width) => {
  const places = placesUpTo(width);

  test("describe tells of each", async () => {
    const { rows, columns } = await describeFiles(scratchFile(tableOf(places, [2, 1, 3])));
    expect(rows).toBe(3);
    expect(columns).toEqual(
      places.map((place) => ({
        name: `c${place}`,
        kind: place % 3 === 2 ? "text" : "number",
        missing: 0,
        min: cell(1, place),
        max: cell(3, place),
        example: cell(2, place),
      })),
    );
  });

  test("sort puts a second file's columns in the order of the first", () => {
    const files = [scratchFile(tableOf(places, [3, 1])), scratchFile(tableOf(places.toReversed(), [4, 2]))];
    const { status, stdout, stderr } = millrace(["sort", ...files, "--by", "c3000"]);
    expect([status, stderr]).toEqual([0, ""]);
    expect(stdout === tableOf(places, [1, 2, 3, 4])).toBe(true);
  });
});

test("each of 300 columns has its own percentile", async () => {
  const places = placesUpTo(300);
  const record = (n) => `${n % 2},${places.map((place) => place * 1000 + ((n * 37) % 101))}`;
  const file = scratchFile(`k,${places.map((place) => `c${place}`)}\n${lines(202, record)}`);
  const select = places.map((place) => `p90(c${place}) as c${place}`);
  // Each group holds 0 to 100 once, above its column's base.
  const expected = Object.fromEntries(places.map((place) => [`c${place}`, place * 1000 + 90]));
  expect(await aggregate(file, { by: "k", select, threads: 2, chunkSize: "16K" })).toEqual([
    { k: "0", ...expected },
    { k: "1", ...expected },
  ]);
});
