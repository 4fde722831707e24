// An error's code does not say whether a row caused it: a type may refuse a value with any code, and a column's
// default may fail with the code of a bad value. So the write is tried again without its rows, and then without effects.
import type { DatabaseError } from "pg";
import type { Run } from "./copy-encoder.js";
import type { Session } from "./session.js";
import { copy, insertsOf } from "./statements.js";
import type { Table } from "./table.js";

/** Bad values, broken constraints and check options, values past a limit, and what a trigger raises. */
const DATA_ERROR = /^(?:22...|23...|44000|54000|54001|P0001)$/;
/** Connections, an exhausted sequence, transactions, resources, locks, cancellation and the system. */
const SERVER_ERROR = /^(?:08...|2200H|25...|40...|53...|55...|57...|58...)$/;
export const UNIQUE_VIOLATION = "23505";

/** The index may be a partition's. One of another table, which a trigger writes to, does not count. */
const INDEX_HAS_ANY = `
  select from pg_index i join pg_attribute a on a.attrelid = i.indrelid and a.attnum = any(i.indkey)
  where i.indexrelid = to_regclass(quote_ident($1) || '.' || quote_ident($2)) and a.attname = any($3)
    and (i.indrelid = $4::regclass or i.indrelid in (select relid from pg_partition_tree($4::regclass)))`;

/** Of an error that the server sent. */
export function sqlStateOf(error: unknown): string | undefined {
  const { severity, code } = error as { severity?: string; code?: string };
  return severity && code;
}

/** Call it once the failed transaction is rolled back. */
export async function isCausedByRows(session: Session, table: Table, runs: readonly Run[], error: unknown) {
  const state = sqlStateOf(error);
  if (!state || SERVER_ERROR.test(state) || !(await worksWithoutRows(session, table, runs))) return false;
  if (state === UNIQUE_VIOLATION) return !(await isSequenceBehind(session, table, runs, error as DatabaseError));
  return DATA_ERROR.test(state) || (await errorOfValues(session, table, runs)) === state;
}

function worksWithoutRows(session: Session, table: Table, runs: readonly Run[]): Promise<boolean> {
  const leftOut = table.columns.filter((column) => runs.some((run) => !run.columns.includes(column)));
  // Any write needs a transaction id, and a server near wraparound gives none.
  const needs = ["txid_current()", ...leftOut.flatMap((column) => column.defaultSql ?? [])];
  const trial = session.transaction("rollback", async () => {
    await copy(session, table, { columns: table.columns, text: "" });
    await session.query(`select ${needs.join(", ")}`);
  });
  return trial.then(
    () => true,
    () => false,
  );
}

/** After an import with ids of its own, a sequence gives numbers that are taken, whatever the rows hold. */
async function isSequenceBehind(session: Session, table: Table, runs: readonly Run[], error: DatabaseError) {
  const numbered = table.columns
    .filter((column) => column.isSerial && runs.every((run) => !run.columns.includes(column)))
    .map((column) => column.name);
  if (numbered.length === 0) return false;
  return (await session.query(INDEX_HAS_ANY, [error.schema, error.constraint, numbered, table.sql])).rows.length > 0;
}

/** EXPLAIN reads each value as its column's type, and runs no trigger. */
async function errorOfValues(session: Session, table: Table, runs: readonly Run[]): Promise<string | undefined> {
  try {
    for (const { sql, values } of insertsOf(table, runs)) await session.query(`explain ${sql}`, values);
    return undefined;
  } catch (error) {
    return sqlStateOf(error);
  }
}
