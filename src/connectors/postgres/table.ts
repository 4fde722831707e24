import type { ClientBase } from "pg";
import { MillraceError } from "../../common/errors.js";

export interface Column {
  readonly name: string;
  /** The name as the server quotes it. Only names from its catalogue ever become SQL. */
  readonly sql: string;
  readonly isArray: boolean;
  /** Of the elements, for an array. */
  readonly isJson: boolean;
  readonly hasDefault: boolean;
}

export interface Table {
  readonly sql: string;
  readonly columns: readonly Column[];
  readonly key: readonly Column[];
}

const COLUMNS = `
  select a.attname as name, quote_ident(a.attname) as sql, t.typcategory = 'A' as "isArray",
    coalesce(nullif(t.typbasetype, 0), t.oid)::regtype = any ('{json,jsonb,json[],jsonb[]}'::regtype[]) as "isJson",
    a.atthasdef or a.attidentity <> '' or t.typdefault is not null as "hasDefault",
    format('%I.%I', n.nspname, c.relname) as "tableSql"
  from pg_attribute a
    join pg_type t on t.oid = a.atttypid
    join pg_class c on c.oid = a.attrelid
    join pg_namespace n on n.oid = c.relnamespace
  where a.attrelid = to_regclass($1) and a.attnum > 0 and not a.attisdropped and a.attgenerated = ''
  order by a.attnum`;

export async function describeTable(client: ClientBase, name: string, keyNames: readonly string[]): Promise<Table> {
  const { rows: columns } = await client.query<Column & { tableSql: string }>(COLUMNS, [name]);
  if (columns.length === 0) throw new MillraceError("NOT_FOUND", `there is no table ${name}`);
  const key = keyNames.map((keyName) => {
    const column = columns.find((candidate) => candidate.name === keyName);
    if (column) return column;
    throw new MillraceError("UNKNOWN_COLUMN", `${name} has no column "${keyName}"`, { position: { column: keyName } });
  });
  return { sql: columns[0].tableSql, columns, key };
}
