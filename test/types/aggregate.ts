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
