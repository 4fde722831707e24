// Compiled, never run.
import { expectTypeOf } from "vitest";
import { mergeFileBatches, rowBatches, rows, sortBatches } from "../../src/api/index.js";

type Json = string | number | boolean | null | Json[] | { [key: string]: Json };
type Open = Record<string, Json>[];
declare const typedByUser: string;

// The input names the columns.
expectTypeOf(await rows("")).toEqualTypeOf<Open>();
expectTypeOf(await rows("", { select: "*, v * 2 as twice" })).toEqualTypeOf<Open>();
expectTypeOf(await rows("", { select: ["* replace (trim(a) as a)"] })).toEqualTypeOf<Open>();
expectTypeOf(await rows("", { select: "k, $2" })).toEqualTypeOf<Open>();
expectTypeOf(await rows("", { select: typedByUser })).toEqualTypeOf<Open>();
expectTypeOf(await rows("", { select: ["k", typedByUser] })).toEqualTypeOf<Open>();

expectTypeOf(await rows("", { select: { id: "$1", any: typedByUser, size: "length(name)" } })).toEqualTypeOf<
  { id: Json; any: Json; size: number | null }[]
>();

// Commas and `as` count only outside quotes and parentheses.
expectTypeOf(
  await rows("", {
    select: `
      id, $2 as second,
      round(abs(least(a, b)), 2) AS "a, ""b"" as c",
      replace(note, ',', ' as (') as clean,
      'it''s, "' || name as said,
      cast(v as integer),
      cast(v as decimal(10, 2)) AS cents
    `,
  }),
).toEqualTypeOf<
  {
    id: Json;
    second: Json;
    'a, "b" as c': number | null;
    clean: string | null;
    said: Json;
    "cast(v as integer)": number | null;
    cents: number | null;
  }[]
>();

// A call or a cast tells the type only when it is the whole item.
expectTypeOf(
  await rows("", {
    select: {
      test: "Starts_With(a, 'x')",
      day: "t::date",
      sum: "(a + b)::decimal(10, 2)",
      flag: "try_cast(a as bool)",
      start: "bucket(v, 10)",
      compared: "length(a) > length(b)",
      joined: "a || b::int",
      tested: "a::int is null",
      recast: "a::decimal(3, 1)::text",
      chosen: "coalesce(a, b)",
      column: "sum(v)",
    },
  }),
).toEqualTypeOf<
  {
    test: boolean | null;
    day: string | null;
    sum: number | null;
    flag: boolean | null;
    start: number | string | null;
    compared: Json;
    joined: Json;
    tested: Json;
    recast: Json;
    chosen: Json;
    column: Json;
  }[]
>();

for await (const batch of rowBatches("", { select: "year(t) as y", exactNumbers: true }))
  expectTypeOf(batch).toEqualTypeOf<{ y: string | null }[]>();
for await (const batch of sortBatches("", { by: "k", select: ["k", "v:num as v"] }))
  expectTypeOf(batch).toEqualTypeOf<{ k: Json; v: number | null }[]>();
for await (const batch of mergeFileBatches([""], { select: "upper(k)" }))
  expectTypeOf(batch).toEqualTypeOf<{ "upper(k)": string | null }[]>();
