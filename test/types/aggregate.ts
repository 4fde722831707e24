// Compiled, never run.
import { expectTypeOf } from "vitest";
import { aggregate, aggregateBatches } from "../../src/api/aggregate.js";

expectTypeOf(await aggregate("")).toEqualTypeOf<{ "count()": number }[]>();

expectTypeOf(
  await aggregate("", { by: ["region"], select: { total: "sum(amount)", who: "first(name)" } }),
).toEqualTypeOf<{ region: string; total: number | null; who: string | null }[]>();

expectTypeOf(await aggregate("", { by: "bucket(t, 5m) as at, k", select: "count() as n, max(v:num)" })).toEqualTypeOf<
  { at: string; k: string; n: number; "max(v:num)": number | null }[]
>();

for await (const rows of aggregateBatches("", { select: { total: "sum(v)" }, exactNumbers: true })) {
  expectTypeOf(rows).toEqualTypeOf<{ total: string | null }[]>();
}

type Scalar = string | number | boolean | null;
declare const typedByUser: string;
declare const eitherWay: boolean;

// Names that need no quotes.
expectTypeOf(
  await aggregate("", {
    by: `Total Cost, owner's name, Price (USD), "a, b", $2, 3, user.id, Is Active`,
    select: "count, distinct(v), p99.9(v), min(v), max(t:time), max(user-id:num) AS top, last(Total Cost)",
  }),
).toEqualTypeOf<
  {
    "Total Cost": string;
    "owner's name": string;
    "Price (USD)": string;
    "a, b": string;
    $2: string;
    3: string;
    "user.id": string;
    "Is Active": string;
    count: number;
    "distinct(v)": number;
    "p99.9(v)": number | null;
    "min(v)": number | string | null;
    "max(t:time)": string | null;
    top: number | null;
    "last(Total Cost)": string | null;
  }[]
>();

// Computed keys have their own types.
expectTypeOf(
  await aggregate("", {
    by: [
      "lower(city)",
      "hour(at) as h",
      "v:num",
      "v > 1 as big",
      "v is null as gap",
      "a-b",
      "not a",
      "case when a then 1 end as one",
      "bucket(v, 1) + 1 as next",
      "$p",
    ],
    select: [],
  }),
).toEqualTypeOf<
  {
    "lower(city)": string | null;
    h: number | null;
    "v:num": number | null;
    big: Scalar;
    gap: Scalar;
    "a-b": Scalar;
    "not a": Scalar;
    one: Scalar;
    next: Scalar;
    $p: Scalar;
  }[]
>();

// Only the whole of an item tells its type.
expectTypeOf(
  await aggregate("", {
    select: {
      errors: "COUNT(*) filter (where status in (500, 503))",
      mean: "round(sum(price * (qty + 1)) / count(), 2)",
      ratio: "count() / count(v)",
      many: "count() > 5",
      any: "max(v > 1)",
      year: "first(year(t))",
      who: "arg_max(name, v:num)",
      label: "sum(v)::text",
      county: "county",
    },
  }),
).toEqualTypeOf<
  {
    errors: number;
    mean: number | null;
    ratio: Scalar;
    many: Scalar;
    any: Scalar;
    year: number | null;
    who: string | null;
    label: string | null;
    county: Scalar;
  }[]
>();

// An item may repeat a key, or define it. A column of that name would win, and be text.
expectTypeOf(await aggregate("", { by: "k, h", select: "k, hour(t) as h, count() as n" })).toEqualTypeOf<
  { k: string; h: string | number | null; n: number }[]
>();
expectTypeOf(await aggregate("", { by: "hour(t) as h", select: "h" })).toEqualTypeOf<{ h: number | null }[]>();

expectTypeOf(
  await aggregate("", { by: "k, bucket(v, 10) as b", select: "first(v) as v", inferTypes: true }),
).toEqualTypeOf<{ k: string | number | null; b: string | number | null; v: string | number | null }[]>();
expectTypeOf(await aggregate("", { by: "k", inferTypes: true, exactNumbers: true })).toEqualTypeOf<
  { k: string | null; "count()": string }[]
>();
expectTypeOf(await aggregate("", { exactNumbers: eitherWay })).toEqualTypeOf<{ "count()": string | number }[]>();

expectTypeOf(await aggregate("", { by: typedByUser })).toEqualTypeOf<Record<string, Scalar>[]>();
const [open] = await aggregate("", { by: "k", select: typedByUser });
expectTypeOf(open.k).toEqualTypeOf<string>();
expectTypeOf(open.other).toEqualTypeOf<Scalar>();
expectTypeOf(await aggregate("", { by: `${typedByUser} as k`, select: { v: `first(${typedByUser})` } })).toEqualTypeOf<
  { k: Scalar; v: Scalar }[]
>();
