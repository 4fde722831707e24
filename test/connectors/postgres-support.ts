import { createBatcher } from "millrace";
import { openPostgresSink } from "millrace/postgres";
import pg from "pg";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { startPostgres } from "../support/postgres-server.js";
import { closing } from "./support.js";

/** One server for all the tests of a suite. */
export function sharedPostgres(options) {
  const server = {};
  let tables = 0;
  beforeAll(async () => void Object.assign(server, await startPostgres(options)));
  afterAll(() => server.close?.());

  async function createTable(columns) {
    const table = `t${tables++}`;
    await server.query(`create table ${table} (${columns})`);
    const select = (list = "*") => server.query(`select ${list} from ${table} order by 1`);
    const open = (options) => closing(openPostgresSink({ url: server.url, table, ...options }));
    return { table, select, open, address: `${server.url}?table=${table}` };
  }

  /** Runs the statements in a transaction, which the returned function commits. */
  async function hold(sql) {
    const client = new pg.Client(server.url);
    await client.connect();
    onTestFinished(() => client.end());
    await client.query(`begin; ${sql}`);
    return () => client.query("commit");
  }

  return { server, createTable, hold };
}

/** Resolves to the reasons for which rows were refused. */
export async function load(sink, rows) {
  const reasons = [];
  const deadLetter = (letters) => reasons.push(...letters.map(({ error }) => error.message));
  const batcher = createBatcher({ write: sink.write, deadLetter, maxItems: rows.length, retry: { attempts: 1 } });
  await Promise.all(rows.map((row) => batcher.add(row)));
  return reasons;
}
