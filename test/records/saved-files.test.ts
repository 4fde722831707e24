// One table, as people and their programs save it.
import { aggregate } from "millrace";
import { describe, expect, test } from "vitest";
import { aggOf, aggText, failureOf } from "../aggregate/support.js";
import { scratchFile } from "../support/scratch.js";

const ROWS = [
  ["day", "region", "amount"],
  ["2026-01-31", "East", "1234.5"],
  ["2026-02-03", "West", "20"],
  ["2026-02-14", "East", "0.25"],
];
const table = (delimiter = ",", end = "\n", cell = (text) => text) =>
  ROWS.map((row) => row.map(cell).join(delimiter) + end).join("");
const CLEAN = table();
const quoted = (text) => `"${text}"`;
const withDates = (spelling) => CLEAN.replace(/(\d{4})-(\d\d)-(\d\d)/g, spelling);

const SAVED = {
  semicolons: table(";"),
  tabs: table("\t"),
  bars: table("|"),
  "a sep= line": `sep=^\r\n${table("^")}`,
  CRLF: table(",", "\r\n"),
  CR: table(",", "\r"),
  "blank and separator-only rows": `\n,,\n${table(",", "\n\n,,\n")}`,
  "a thousand blank rows below the header": CLEAN.replace("\n", "\n".repeat(1000)),
  "a title": `Sales in the first quarter\n\n${CLEAN}`,
  "a title with a comma": `Sales, first quarter\n${CLEAN}`,
  "a padded title": `Sales,,\n,,\n${CLEAN}`,
  "# lines": `# made by a, b, c\n#draft\n${CLEAN}`,
  "a quote in a # line": `# sizes,"in inches\n${table(",", "\n", quoted)}`,
  "more # lines than the head holds": "## about this file\n".repeat(5000) + CLEAN,
  "spaces after separators": table(", "),
  "everything quoted": table(",", "\n", quoted),
  "a trailing separator": table(",", ",\n"),
  "a trailing separator on records only": table(",", ",\n").replace(",\n", "\n"),
  "names in another case": CLEAN.replace("day,region,amount", "DAY, Region ,Amount"),
  exponents: CLEAN.replace("1234.5", "1.2345E+3").replace("0.25", "25e-2"),
  "decimal commas": table(";").replace("1234.5", "1.234,5").replace("0.25", "0,25"),
  "thousands commas": CLEAN.replace("1234.5", '"1,234.50"'),
  "thousands spaces": CLEAN.replace("1234.5", "1\u202f234.5"),
  "days first": withDates("$3/$2/$1"),
  "months first": withDates("$2/$3/$1"),
  "dates with points": withDates("$3.$2.$1"),
  "month names": withDates((_, year, month, day) => `${day} ${["Jan", "February"][month - 1]} ${year}`),
  "UTF-16": Buffer.from(`\ufeff${table("\t", "\r\n")}`, "utf16le"),
};

describe.each([
  ["name", { by: "bucket(day, 1mo), region", select: "count(), sum(amount)" }],
  ["number", { by: "bucket(1, 1mo), 2", select: "count(), sum(3)" }],
])("with columns by %s", (_, query) => {
  test.each(Object.entries(SAVED))("%s", async (_, content) => {
    expect(await aggOf(content, query)).toBe(
      "2026-01-01,East,1,1234.5\n2026-02-01,East,1,0.25\n2026-02-01,West,1,20\n",
    );
  });
});

describe("the first rows", () => {
  test.each([
    ["numbers above numbers are a record", "a,1\nb,2\n", 2],
    ["dates above dates are a record", "2026-01-01,a\n2026-01-02,b\n", 2],
    ["dates above numbers are a header", "k,2026-01-01\na,1\n", 1],
    ["years above other numbers are a header", "k,2025,2026\na,1,2\n", 1],
    ["a header may start with #", "#id,n\na,1\nb,2\n", 2],
    ["a record may start with #", "#f00,1\n#0f0,2\nblue,3\n", 3],
    ["records that start with # stay above an odd record", "#1,5\n#2,6\nx,oops\ny,7\nz,8\n", 5],
    ["a padded title is no header, even above text", "Report,,\nk,v,w\na,x,y\n", 1],
    ["a header that lacks the trailing separator is no title", "k,v\na,x,\nc,1,\nd,2,\n", 3],
    ["an empty file has no rows", "", 0],
  ])("%s", async (_, content, count) => {
    expect(await aggOf(content)).toBe(`${count}\n`);
  });

  test("lines left out above the table are reported", async () => {
    const notices = [];
    await aggregate(scratchFile(`# a\n# b\nSales\n${CLEAN}`), { onNotice: (notice) => notices.push(notice) });
    expect(notices).toMatchObject([{ kind: "skipped-title", count: 3 }]);
  });

  test("records are not taken for titles because a later one holds the name", async () => {
    const error = await failureOf(aggOf("name,n\na,1\nid,int\nb,2\nc,3\n", { by: "id" }));
    expect(error.code).toBe("UNKNOWN_COLUMN");
  });

  test("a bad first record is the one that is skipped", async () => {
    const options = { select: "sum(2)", header: false, onError: "skip" };
    expect(await aggOf("x\na,1\nb,2\n", options)).toBe("3\n");
    expect(await aggOf('"x"y,9\na,1\nb,2\n', options)).toBe("3\n");
  });

  test("a broken header is never skipped", async () => {
    const error = await failureOf(aggOf('"k"x,v\na,1\n', { select: "sum(v)", onError: "skip" }));
    expect(error.position.line).toBe(1);
  });

  test("skip and comment", async () => {
    expect(await aggOf("a,b\n1,2\nk,v\n%x,5\na,1\n", { skip: 2, comment: "%", select: "sum(v)" })).toBe("1\n");
    expect(await aggOf(`${"%\n".repeat(300)}k;v\na;1\n`, { comment: "%", select: "sum(v)" })).toBe("1\n");
  });
});

test.each([
  ['v,k\n"1,234",a\n', { select: "sum(v)" }, "--decimal", { decimal: "." }, "1234"],
  ["v;k\n1.234;a\n", { select: "sum(v)" }, "--decimal", { decimal: "," }, "1234"],
  ['v,ids\n1.234,"1,2"\n', { select: "sum(v)" }, "--decimal", { decimal: "." }, "1.234"],
  ["d,k\n03/04/2026,a\n", { by: "bucket(d, 1d)" }, "--date-format", { dateFormat: "dmy" }, "2026-04-03,1"],
  ["a,b\nc,d\n", { by: "1" }, "--no-header", { header: true }, "c,1"],
  ["a,1,-\nb,2,5\nc,3,6\n", { select: "sum(2)" }, "--no-header", { header: false }, "6"],
  ["k,2025,2026\na,1,2\n", { select: "sum(2)" }, "--header", { header: true }, "1"],
])("%j is ambiguous until an option settles it", async (content, query, option, settled, expected) => {
  const error = await failureOf(aggOf(content, { ...query, onError: "skip" }));
  expect(error).toMatchObject({ code: "AMBIGUOUS_INPUT", message: expect.stringContaining(option) });
  expect(await aggOf(content, { ...query, ...settled })).toBe(`${expected}\n`);
});

test("another column settles the mark of numbers that come after the head", async () => {
  expect(await aggOf(`v;w\n${"1;0,5\n".repeat(300)}1.000;0,5\n`, { select: "sum(v)" })).toBe("1300\n");
});

test("one file decides the order of day and month that another leaves open", async () => {
  const files = ["d;v\n03/04/2026;1234\n", "d;v\n13/04/2026;0,5\n"].map((content) => scratchFile(content));
  const text = await aggText(files, { by: "bucket(d, 1mo) as month", select: "sum(v)" });
  expect(text).toBe("month,sum(v)\n2026-04-01,1234.5\n");
});

test.each([
  ["PK\x03\x04rest", "book.csv", /workbook/],
  ["PAR1\x15rest", "data", /Parquet/],
  ['[\n  {"a": 1}\n]', "rows.json", /JSON array/],
  ['{\n  "a": 1\n}', "row.json", /JSON spread over several lines/],
])("%j is refused by name", async (content, name, message) => {
  const error = await failureOf(aggOf(content, {}, name));
  expect(error).toMatchObject({ code: "UNSUPPORTED_INPUT", message: expect.stringMatching(message) });
});
