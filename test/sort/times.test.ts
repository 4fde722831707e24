import { expect, test } from "vitest";
import { failureOf, merged } from "./support.js";

/** The instant that a spelling stands for, as the complaint about its order shows it. */
async function instantOf(text, options = {}) {
  const content = `t\tv\n9999-01-01\t1\n${text}\t1\n`;
  const { message } = await failureOf(merged({ "a.tsv": content }, { by: "t:time", ...options }));
  return /as "(.*)" comes after/.exec(message)?.[1] ?? message;
}

test.each([
  ["2026-03-01", "2026-03-01T00:00:00Z"],
  ["2026-03-01T12:34", "2026-03-01T12:34:00Z"],
  ["2026-03-01 12:34:56,789", "2026-03-01T12:34:56.789Z"],
  ["2026-03-01t12:34:56.000000001z", "2026-03-01T12:34:56.000000001Z"],
  ["2026-03-01T12:34:56+05:30", "2026-03-01T07:04:56Z"],
  ["2026-03-01 12:34:56 -0800", "2026-03-01T20:34:56Z"],
  ["2026-03-01 00:00:00+01", "2026-02-28T23:00:00Z"],
  ["2026-03-01 02:00:00 EST", "2026-03-01T07:00:00Z"],
  ["Sun Mar  1 09:30:00 CET 2026", "2026-03-01T08:30:00Z"],
  ["2026-03-01 1:00:00 PM NZDT", "2026-03-01T00:00:00Z"],
  ["2026-03-01 12:00:00 GMT+5", "2026-03-01T07:00:00Z"],
  ["2026-03-01 12:00:00 UTC-3:30", "2026-03-01T15:30:00Z"],
  ["2026/3/1 1:02:03 PM", "2026-03-01T13:02:03Z"],
  ["Mar 1, 2026, 1:02:03\u202fPM", "2026-03-01T13:02:03Z"],
  ["1\u00a0Mar\u00a02026\u00a013:02:03\u00a0+0100", "2026-03-01T12:02:03Z"],
  ["20260301T123456Z", "2026-03-01T12:34:56Z"],
  ["20260301123456", "2026-03-01T12:34:56Z"],
  ["01/Mar/2026:12:34:56 +0100", "2026-03-01T11:34:56Z"],
  ["Sun, 01 Mar 2026 12:34:56 GMT", "2026-03-01T12:34:56Z"],
  ["Sun Mar  1 12:34:56 UTC 2026", "2026-03-01T12:34:56Z"],
  ["March 1, 2026", "2026-03-01T00:00:00Z"],
  ["01.03.2026", "2026-03-01T00:00:00Z"],
  ["2024-02-29", "2024-02-29T00:00:00Z"],
  ["2024-02-29T24:00:00", "2024-03-01T00:00:00Z"],
  ["2026-03-01 12:00:00 +10", "2026-03-01T02:00:00Z"],
  ["1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.5Z"],
  ["1772368496", "2026-03-01T12:34:56Z"],
  ["1772368496.25", "2026-03-01T12:34:56.25Z"],
  ["1772368496123", "2026-03-01T12:34:56.123Z"],
  ["1772368496123456", "2026-03-01T12:34:56.123456Z"],
  ["1772368496123456789", "2026-03-01T12:34:56.123456789Z"],
  ["03/04/2026", "2026-04-03T00:00:00Z", { dateFormat: "dmy" }],
  ["03/04/2026", "2026-03-04T00:00:00Z", { dateFormat: "mdy" }],
  ["2026-03-29 02:30", "2026-03-29T03:30:00+02:00", { timezone: "Europe/Berlin" }],
  ["2026-10-25 02:30", "2026-10-25T02:30:00+02:00", { timezone: "Europe/Berlin" }],
])("%s is %s", async (text, instant, options) => {
  expect(await instantOf(text, options)).toBe(instant);
});

test.each(["2026-02-29", "2026-13-01", "2026-03-01T24:00:01", "2026-03-01T12:00:00+25:00", "12:00", "12345"])(
  "%s is no time",
  async (text) => {
    expect(await instantOf(text)).toContain("is not a time");
  },
);

test.each([
  ["zone names", "2026-03-01 02:00:00 EST a", "2026-03-01 04:00:00 EST b"],
  ["a zone name in the same minute as a word", "2026-03-01 07:00:00 EESTI a", "2026-03-01 07:00:01 PST b"],
  ["a word like a zone name", "2026-03-01 07:00:00 est a", "2026-03-01 09:00:00 Cet b"],
  ["numbers that are no offsets", "2026-03-01 07:00:00 -1234 rows", "2026-03-01 09:00:00 +20 rows"],
  ["an amount like an offset", "2026-03-01 07:00:00 -10 degrees", "2026-03-01 09:00:00 thaw"],
  ["a larger amount like an offset", "2026-03-01 07:00:00 open", "2026-03-01 09:00:00 +1200 paid in"],
  ["offsets like amounts", "2026-03-01 17:00:00 +10 a", "2026-03-01 19:00:00 +1000 b"],
  ["one offset that is no amount", "2026-03-01 07:00:00 a", "2026-03-01 06:00:00 -03 b"],
  ["padded levels", " INFO 2026-03-01T07:00:00Z a\n  Error at 2030-01-01 00:00:00", " WARN 2026-03-01T09:00:00Z b"],
  ["JSON with an earlier date", '{"due":"2030-01-01 00:00:00","time":"2026-03-01T07:00:00Z"}', '{"ts":1772355600}'],
  ["JSON with a duration", '{"at":"2026-03-01 07:00","time":1900000000}', '{"at":"2026-03-01 09:00","time":250000000}'],
  ["JSON with no telling name", '{"at":"2026-03-01T07:00:00Z","due":"2030-01-01 00:00"}', '{"at":"2026-03-01 09:00"}'],
])("a log with %s has its lines on either side of eight o'clock", async (_, early, late) => {
  const eight = "2026-03-01T08:00:00Z x\n";
  const logs = { "a.log": `${early}\n${late}\n`, "b.log": eight };
  expect(await merged(logs, { byTime: true })).toBe(`${early}\n${eight}${late}\n`);
});

test("a log in a zone whose name is shared needs a timezone", async () => {
  const logs = { "a.log": "2026-03-01 03:00:00 CST b\n", "b.log": "2026-03-01T08:00:00Z a\n" };
  expect((await failureOf(merged(logs, { byTime: true }))).message).toMatch(/a\.log has times in CST.*--timezone/);
  expect(await merged(logs, { byTime: true, timezone: "America/Chicago" })).toMatch(/a\n.*b\n$/);
});

test("a range that ends before it starts is refused", async () => {
  const merging = merged(
    { "a.log": "2026-03-01T08:00:00Z a\n" },
    { byTime: true, since: "2026-03-02", until: "2026-03-01" },
  );
  expect((await failureOf(merging)).code).toBe("INVALID_OPTION");
});
