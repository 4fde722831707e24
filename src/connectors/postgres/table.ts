import { MillraceError } from "../../common/errors.js";
import type { Session } from "./session.js";

export interface Column {
  readonly name: string;
  /** The name as the server quotes it. Only names from its catalogue ever become SQL. */
  readonly sql: string;
  readonly isArray: boolean;
  /** Of the elements, for an array, and of the base type, for a domain. "verbatim" keeps how a number is written. */
  readonly kind: "json" | "bytes" | "interval" | "verbatim" | "other";
  /** That type's modifier, such as the fields of an interval, or -1. */
  readonly modifier: number;
  readonly hasDefault: boolean;
  /** Whether its default is the next number of a sequence. */
  readonly isSerial: boolean;
  /** The default as an expression of the column's type. An identity column has none. */
  readonly defaultSql: string | null;
}

export interface Table {
  readonly sql: string;
  readonly columns: readonly Column[];
  readonly key: readonly Column[];
  readonly hasRules: boolean;
}

const COLUMNS = `
  select a.attname as name, quote_ident(a.attname) as sql, t.typcategory = 'A' as "isArray",
    case
      when base.oid in ('json'::regtype, 'jsonb'::regtype) then 'json'
      when base.oid = 'bytea'::regtype then 'bytes'
      when base.oid = 'interval'::regtype then 'interval'
      when base.oid in ('numeric'::regtype, 'float4'::regtype, 'float8'::regtype) or base.typcategory = 'S' then 'verbatim'
      else 'other' end as kind,
    base.modifier,
    a.atthasdef or a.attidentity <> '' or t.typdefault is not null as "hasDefault",
    a.attidentity <> '' or coalesce(pg_get_expr(d.adbin, d.adrelid), '') like 'nextval(%' as "isSerial",
    '(' || coalesce(pg_get_expr(d.adbin, d.adrelid), pg_get_expr(t.typdefaultbin, 0)) || ')::'
      || format_type(a.atttypid, a.atttypmod) as "defaultSql",
    format('%I.%I', n.nspname, c.relname) as "tableSql", c.relhasrules as "hasRules"
  from pg_attribute a
    join pg_type t on t.oid = a.atttypid
    join pg_class c on c.oid = a.attrelid
    join pg_namespace n on n.oid = c.relnamespace
    left join pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
    left join lateral (
      with recursive types as (
        select t.oid, t.typbasetype, t.typelem, t.typcategory, greatest(a.atttypmod, t.typtypmod) as modifier
        union all
        select p.oid, p.typbasetype, p.typelem, p.typcategory, greatest(types.modifier, p.typtypmod)
        from types join pg_type p
          on p.oid = case when types.typbasetype <> 0 then types.typbasetype when types.typcategory = 'A' then types.typelem end
      )
      select * from types where typbasetype = 0 and typcategory <> 'A'
    ) base on true
  where a.attrelid = to_regclass($1) and a.attnum > 0 and not a.attisdropped and a.attgenerated = ''
  order by a.attnum`;

export async function describeTable(session: Session, name: string, keyNames: readonly string[]): Promise<Table> {
  const { rows: columns } = await session.query<Column & { tableSql: string; hasRules: boolean }>(COLUMNS, [name]);
  if (columns.length === 0) throw new MillraceError("NOT_FOUND", `there is no table ${name}`);
  const key = keyNames.map((keyName) => {
    const column = columns.find((candidate) => candidate.name === keyName);
    if (column) return column;
    throw new MillraceError("UNKNOWN_COLUMN", `${name} has no column "${keyName}"`, { position: { column: keyName } });
  });
  return { sql: columns[0].tableSql, columns, key, hasRules: columns[0].hasRules };
}
