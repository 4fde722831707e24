import { InvalidRowsError } from "../../batch/invalid-rows-error.js";
import { invalidOption, messageOf } from "../../common/errors.js";
import type { Run } from "./copy-encoder.js";
import { isCausedByRows, sqlStateOf, UNIQUE_VIOLATION } from "./row-errors.js";
import type { Session } from "./session.js";
import { copy, insertSql, insertsOf, skipDuplicatesSql } from "./statements.js";
import type { Table } from "./table.js";

const DEFERRABLE_ON_COLUMNS = `
  select from pg_constraint
  where conrelid = $1::regclass and contype in ('p', 'u') and condeferrable
    and array(select attname::text from pg_attribute where attrelid = conrelid and attnum = any(conkey) order by attnum)
      = $2`;

/** The SQL of a write: all of its rows are stored, in their order, or none. */
export class Loader {
  /** Duplicates come in spells, after a restart; between those a keyed table takes a plain COPY. */
  #expectsDuplicates = false;

  /** With "rollback" it meets the same errors, and keeps nothing. */
  async load(session: Session, table: Table, runs: readonly Run[], ending: "commit" | "rollback"): Promise<void> {
    try {
      await this.#load(session, table, runs, ending);
    } catch (cause) {
      if (await isCausedByRows(session, table, runs, cause)) throw new InvalidRowsError(messageOf(cause), { cause });
      throw cause;
    }
  }

  /** Writes no rows in both ways, so that a missing index or privilege shows. */
  verify(session: Session, table: Table): Promise<void> {
    return session.transaction("rollback", async () => {
      await copy(session, table, { columns: table.columns, text: "" });
      if (table.key.length === 0) return;
      const defaults = `(${table.columns.map(() => "default").join()})`;
      await session.query(`explain ${insertSql(table, [defaults])} ${skipDuplicatesSql(table)}`);
      // The server would say so only at the first duplicate, which may be months away.
      const names = table.columns.filter((column) => table.key.includes(column)).map((column) => column.name);
      if ((await session.query(DEFERRABLE_ON_COLUMNS, [table.sql, names])).rows.length > 0) {
        throw invalidOption(`the key cannot skip duplicates, as its constraint on ${table.sql} is deferrable`);
      }
    });
  }

  async #load(session: Session, table: Table, runs: readonly Run[], ending: "commit" | "rollback"): Promise<void> {
    // A COPY for each run could take a round trip for each row. But INSERT obeys a table's rules, and COPY does not.
    if (!this.#expectsDuplicates && (runs.length === 1 || table.hasRules)) {
      try {
        return await session.transaction(ending, async () => {
          for (const run of runs) await copy(session, table, run);
        });
      } catch (error) {
        if (table.key.length === 0 || sqlStateOf(error) !== UNIQUE_VIOLATION) throw error;
      }
    }
    await session.transaction(ending, async () => {
      let skipped = 0;
      for (const { sql, values, rowCount } of insertsOf(table, runs)) {
        skipped += rowCount - ((await session.query(`${sql} ${skipDuplicatesSql(table)}`, values)).rowCount ?? 0);
      }
      this.#expectsDuplicates = table.key.length > 0 && skipped > 0;
    });
  }
}
