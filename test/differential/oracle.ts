import { DuckDBInstance } from "@duckdb/node-api";
import { ALL_COLUMNS } from "./tables.js";

const DOUBLE_TOLERANCE = 1e-11;

/** Loads the records into DuckDB as the typed table `records`, with no file reader in between. */
export async function openOracle(records) {
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false", threads: "1" });
  const connection = await instance.connect();
  await connection.run(`
    set TimeZone = 'UTC';
    create macro finite(x) as list_filter([x], lambda value: isfinite(value))[1];
    create table cells (${ALL_COLUMNS.map(({ name }) => `"${name}" varchar`)})`);
  const appender = await connection.createAppender("cells");
  for (const record of records) {
    for (const { name } of ALL_COLUMNS) {
      if (record[name] === null) appender.appendNull();
      else appender.appendVarchar(record[name]);
    }
    appender.endRow();
  }
  appender.closeSync();
  const casts = ALL_COLUMNS.map(({ name, type, scale }) => {
    const sqlType = { decimal: `decimal(38, ${scale})`, text: "varchar", time: "timestamptz::timestamp" }[type];
    return `"${name}"::${sqlType} as "${name}"`;
  });
  await connection.run(`create table records as select ${casts} from cells`);
  return {
    ask: async (sql) => (await connection.runAndReadAll(sql)).getRowObjectsJson(),
    close() {
      connection.closeSync();
      instance.closeSync();
    },
  };
}

/** A number's digits as millrace prints them. */
export const plainDigits = (number) => String(number).replace(/\.0*$|(\.\d*[1-9])0+$/, "$1");

/** Whether millrace's value is DuckDB's. `spelling` is how it came: as `values`, with `exactNumbers`, or as `csv`. */
function agrees(actual, expected, { type, tolerance = DOUBLE_TOLERANCE }, spelling) {
  // Empty text and missing text are written alike. Conditions in the queries tell them apart.
  if (type === "text") return actual !== undefined && (actual ?? "") === (expected ?? "");
  if (expected === null) return actual === (spelling === "csv" ? "" : null);
  if (type === "boolean") return actual === (spelling === "csv" ? String(expected) : expected);
  if (type === "date") return actual === expected;
  if (type === "time") {
    return typeof actual === "string" && actual.replace(/(\.\d*[1-9])0+Z$/, "$1Z") === `${expected.replace(" ", "T")}Z`;
  }
  if (type === "decimal") return actual === (spelling === "values" ? Number(expected) : plainDigits(expected));
  const isNumber = spelling === "values" ? typeof actual === "number" : /^-?\d+(\.\d*[1-9])?$/.test(actual);
  return isNumber && Math.abs(actual - expected) <= tolerance * Math.max(1, Math.abs(expected));
}

/** Describes the first place where millrace's rows are not DuckDB's, if there is one. */
export function firstDifference(actual, expected, outputs, spelling, records) {
  const show = JSON.stringify;
  for (const [index, wanted] of expected.slice(0, actual.length).entries()) {
    const row = actual[index];
    if (show(Object.keys(row)) !== show(Object.keys(outputs))) return `row ${index} has other columns: ${show(row)}`;
    const name = Object.keys(outputs).find((key) => !agrees(row[key], wanted[key], outputs[key], spelling));
    if (name === undefined) continue;
    return [
      `row ${index} differs in ${name}: ${outputs[name].text}`,
      `millrace: ${show(row)}`,
      `DuckDB:   ${show(wanted)}`,
      `record:   ${show(records[wanted.n - 1])}`,
    ].join("\n");
  }
  if (actual.length === expected.length) return undefined;
  const extra = actual[expected.length] ?? expected[actual.length];
  return `millrace has ${actual.length} rows and DuckDB ${expected.length}; the first extra one is ${show(extra)}`;
}
