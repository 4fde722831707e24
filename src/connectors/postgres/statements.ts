// The two ways to send rows. COPY is the faster; INSERT can skip conflicts, and leave out other columns in each row.
import { cellsOf, type Run } from "./copy-encoder.js";
import type { Session } from "./session.js";
import type { Column, Table } from "./table.js";

/** The protocol counts a statement's parameters in 16 bits. */
const MAX_PARAMETERS = 65_535;

export interface Insert {
  readonly sql: string;
  readonly values: (string | null)[];
  readonly rowCount: number;
}

export function copy(session: Session, table: Table, { columns, text }: Run): Promise<void> {
  return session.copy(`copy ${table.sql} (${listOf(columns)}) from stdin (encoding 'UTF8')`, text);
}

/** The rows in their order, in as few statements as the limit on parameters allows. */
export function* insertsOf(table: Table, runs: readonly Run[]): Generator<Insert> {
  let tuples: string[] = [];
  let values: Insert["values"] = [];
  const insert = (): Insert => ({ sql: insertSql(table, tuples), values, rowCount: tuples.length });
  for (const run of runs) {
    const places = table.columns.map((column) => run.columns.indexOf(column));
    for (const cells of cellsOf(run)) {
      if (values.length + table.columns.length > MAX_PARAMETERS) {
        yield insert();
        tuples = [];
        values = [];
      }
      const terms = places.map((place, index) =>
        place < 0 ? "default" : readAsCopyDoes(`$${values.push(cells[place])}`, table.columns[index]),
      );
      tuples.push(`(${terms.join(",")})`);
    }
  }
  if (tuples.length > 0) yield insert();
}

/** A parameter is read without its column's fields, so "2" would be seconds in an `interval hour`. */
function readAsCopyDoes(parameter: string, { kind, modifier, isArray }: Column): string {
  if (kind !== "interval" || modifier < 0) return parameter;
  if (isArray) return `array_in(${parameter}, 'interval'::regtype, ${modifier})::text::interval[]`;
  return `interval_in(${parameter}, 0, ${modifier})`;
}

export function insertSql(table: Table, tuples: readonly string[]): string {
  return `insert into ${table.sql} (${listOf(table.columns)}) overriding system value values ${tuples.join(",")}`;
}

export function skipDuplicatesSql({ key }: Table): string {
  return key.length > 0 ? `on conflict (${listOf(key)}) do nothing` : "";
}

function listOf(columns: readonly Column[]): string {
  return columns.map((column) => column.sql).join(", ");
}
