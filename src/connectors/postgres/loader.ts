import type { ClientBase } from "pg";
import type { from } from "pg-copy-streams";
import type { Copy } from "./copy-encoder.js";
import type { Column, Table } from "./table.js";

const UNIQUE_VIOLATION = "23505";
const STAGE = "pg_temp.millrace_stage";

/** The SQL of a write: all of its rows are stored, or none. */
export class Loader {
  /** Duplicates come in runs, after a restart; between the runs a keyed table takes a plain COPY. */
  #expectsDuplicates = false;

  constructor(private readonly copyFrom: typeof from) {}

  async load(client: ClientBase, table: Table, copies: readonly Copy[]): Promise<void> {
    if (!this.#expectsDuplicates) {
      const copyAll = async (): Promise<void> => {
        for (const copy of copies) await this.#copy(client, table.sql, copy);
      };
      try {
        return await (copies.length > 1 ? inTransaction(client, "commit", copyAll) : copyAll());
      } catch (error) {
        if (table.key.length === 0 || (error as { code?: string }).code !== UNIQUE_VIOLATION) throw error;
      }
    }
    await inTransaction(client, "commit", async () => {
      let skipped = 0;
      for (const copy of copies) skipped += await this.#copyNew(client, table, copy);
      this.#expectsDuplicates = skipped > 0;
    });
  }

  /** Meets every error that `load` would, and rolls back. */
  rehearse(client: ClientBase, table: Table, copies: readonly Copy[]): Promise<void> {
    return inTransaction(client, "rollback", async () => {
      for (const copy of copies) {
        await (table.key.length > 0 ? this.#copyNew(client, table, copy) : this.#copy(client, table.sql, copy));
      }
      await client.query("set constraints all immediate");
    });
  }

  /** COPY cannot skip conflicts, so the rows pass through a temporary table. Returns how many were already there. */
  async #copyNew(client: ClientBase, table: Table, copy: Copy): Promise<number> {
    const columns = listOf(copy.columns);
    await client.query(`create table ${STAGE} as select ${columns} from ${table.sql} with no data`);
    const copied = await this.#copy(client, STAGE, copy);
    const { rowCount } = await client.query(
      `insert into ${table.sql} (${columns}) overriding system value select ${columns} from ${STAGE}
       on conflict (${listOf(table.key)}) do nothing`,
    );
    await client.query(`drop table ${STAGE}`);
    return copied - (rowCount ?? 0);
  }

  #copy(client: ClientBase, target: string, { columns, text }: Copy): Promise<number> {
    return new Promise((resolve, reject) => {
      const stream = client.query(this.copyFrom(`copy ${target} (${listOf(columns)}) from stdin (encoding 'UTF8')`));
      // The listener stays, as a stream that the server refuses in mid-flow reports a second error.
      stream.on("error", reject).on("finish", () => resolve(stream.rowCount));
      stream.end(Buffer.from(text));
    });
  }
}

function listOf(columns: readonly Column[]): string {
  return columns.map((column) => column.sql).join(", ");
}

async function inTransaction(client: ClientBase, ending: "commit" | "rollback", work: () => Promise<void>) {
  await client.query("begin");
  try {
    await work();
  } catch (error) {
    await client.query("rollback").catch(() => {});
    throw error;
  }
  await client.query(ending);
}
