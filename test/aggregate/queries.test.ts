import { oneBrc } from "millrace";
import { describe, expect, test } from "vitest";
import { scratchFile } from "../support/scratch.js";
import { aggOf, failureOf } from "./support.js";

describe("1brc", () => {
  test("halves round up, and zero has no sign", async () => {
    const file = scratchFile("a;-0.2\na;-0.3\nb;-0.1\nb;0.0\nc;0.2\nc;0.3\n");
    expect(await oneBrc(file)).toBe("{a=-0.3/-0.2/-0.2, b=-0.1/0.0/0.0, c=0.2/0.3/0.3}");
  });

  test("names are exact, and in UTF-16 order", async () => {
    const names = [" a", '"q', "10", "9", "a", "📦", "\ufb01"];
    const file = scratchFile(
      names
        .map((name) => `${name};1.0\n`)
        .toReversed()
        .join(""),
    );
    expect(await oneBrc(file)).toBe(`{${names.map((name) => `${name}=1.0/1.0/1.0`).join(", ")}}`);
  });
});

describe("filters", () => {
  const TABLE = "id,n,m,s,t\na,9,9,it's,01/31/2026\nb,10,2,apple pie,02/01/2026\nc,,1,,12/25/2025\nd,-1.5,0,Apple,\n";
  const idsWhere = async (where) => (await aggOf(TABLE, { by: "id", where })).replaceAll(",1\n", "");

  test.each([
    ["n > 9", "b"],
    ["9 >= $2", "ad"],
    ["n > '9'", "b"],
    ["n:text < '9'", "bcd"],
    ["not n > 9", "ad"],
    ["n = m", "a"],
    ["n between -1.5 and 9 and m > 0", "a"],
    ["n not between 9 and 9.5", "bd"],
    ["t BETWEEN '2026-01-01' AND '2026-01-31'", "a"],
    ["n in (9.0, -1.5)", "ad"],
    ["s not in ('Apple', '')", "ab"],
    ["s = 'it''s'", "a"],
    ["s contains 'pple'", "bd"],
    ["s starts with 'a' or s ends with 'le'", "bd"],
    ["n is missing or t is missing", "cd"],
    ["n is not missing AND (m = 0 or m = 2) and not s = 'Apple'", "b"],
    ["t >= '2026-01-31'", "ab"],
    ["t < 2026-01-31T12:00:00Z", "ac"],
    ["t > '15 Jan 2026'", "ab"],
  ])("%s", async (where, ids) => {
    expect(await idsWhere(where)).toBe(ids);
  });

  test.each([
    ["n >", "n >\n     ^"],
    ["n > 1 m", "n > 1 m\n        ^"],
    ["(n > 1", 'or ")"'],
    ["s = 'a", "never closed\n  s = 'a\n      ^"],
    ["n > 1; process.exit()", "at character 6"],
    ["s regexp 'a'", "regexp_matches"],
    ["n > 1 && m > 1", 'write "and"'],
    ["unit price > 1", "double quotes"],
    ["s = ‘a’", "plain 'single' quotes"],
    ["sum(n) > 1", "--having"],
    [() => true, "takes text"],
    ["s = apple", "text goes in single quotes"],
    ["t > '01/02/2026'", "is not a time"],
    ["(".repeat(10_000), "levels of nesting"],
  ])("error %#", async (where, message) => {
    expect((await failureOf(idsWhere(where))).message).toContain(message);
  });
});

describe("time buckets", () => {
  const HOUR_MS = 3_600_000;
  const halfHours = (from, count) =>
    Array.from({ length: count }, (_, n) => new Date(Date.parse(from) + (n * HOUR_MS) / 2));
  const tableOf = (times) => `t\n${times.map((time) => time.toISOString()).join("\n")}`;

  test.each(["Europe/Berlin", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"])(
    "a year of days, months and years in %s",
    async (timezone) => {
      const times = halfHours("2025-12-30T00:00Z", 48 * 370);
      const { format } = new Intl.DateTimeFormat("sv-SE", { timeZone: timezone });
      const days = times.map((time) => format(time));
      for (const [width, length] of [
        ["1d", 10],
        ["1mo", 7],
        ["1y", 4],
      ]) {
        const counts = new Map();
        for (const day of days) {
          const start = day.slice(0, length) + "0000-01-01".slice(length);
          counts.set(start, (counts.get(start) ?? 0) + 1);
        }
        const text = await aggOf(tableOf(times), { by: `bucket(t, ${width})`, timezone });
        expect(text).toBe([...counts].map((row) => `${row}\n`).join(""));
      }
    },
  );

  test.each([
    ["Europe/Berlin", "2026-10-25T00:00Z", "2026-10-25T02:00:00+02:00,2\n2026-10-25T02:00:00+01:00,2\n"],
    ["America/New_York", "2026-03-08T06:00Z", "2026-03-08T01:00:00-05:00,2\n2026-03-08T03:00:00-04:00,2\n"],
  ])("hours across the change in %s", async (timezone, from, expected) => {
    expect(await aggOf(tableOf(halfHours(from, 4)), { by: "bucket(t, 1h)", timezone })).toBe(expected);
  });

  test("spellings of one instant", async () => {
    const spellings = [
      "2026-03-01T12:03:00Z",
      "2026-03-01 13:03",
      "2026-03-01T17:33:00.5+05:30",
      "1772366580",
      "1772366580000",
      "01/Mar/2026:12:03:00 +0000",
      '"Sun, 01 Mar 2026 12:03:00 GMT"',
      '"March 1, 2026 1:03 PM"',
    ];
    const text = await aggOf(`t\n${spellings.join("\n")}`, { by: "bucket(t, 5m)", timezone: "Europe/Paris" });
    expect(text).toBe("2026-03-01T13:00:00+01:00,8\n");
  });

  test("weeks start on Monday, and a pattern reads other spellings", async () => {
    const text = await aggOf("t\n2026~01~03\n2026~02~03\n", { by: "bucket(t, 1w)", dateFormat: "%Y~%d~%m" });
    expect(text).toBe("2026-02-23,1\n2026-03-02,1\n");
  });
});

test("number buckets round down exactly", async () => {
  const table = "v\n-0.05\n0\n0.3\n0.39\n10\nNA\n";
  expect(await aggOf(table, { by: "bucket(v, 0.1)" })).toBe("-0.1,1\n0,1\n0.3,2\n10,1\n,1\n");
  expect(await aggOf(table, { by: "bucket(v, 10)" })).toBe("-10,1\n0,3\n10,1\n,1\n");
});

test("min and max go by what the column holds", async () => {
  const table = "n,t,s,price\n9,31/01/2026,b,$9\n10,01/02/2026,B,$10\n";
  expect(await aggOf(table, { select: "max(n), max(n:text), max(t), max(s)" })).toBe("10,9,01/02/2026,b\n");
  expect((await failureOf(aggOf(table, { select: "max(price)" }))).message).toMatch('"$9" is not a number');
});

test("SQL's spellings are understood", async () => {
  const options = { by: "k", select: "COUNT(*), avg(v), count(distinct v) AS n", orderBy: "n desc" };
  expect(await aggOf("k,v\na,1\nb,1\nb,2\n", options)).toBe("b,2,1.5,2\na,1,1,1\n");
});
