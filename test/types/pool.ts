// Compiled, never run.
import { expectTypeOf } from "vitest";
import {
  createPool,
  type Executor,
  type Range,
  splitArray,
  splitRange,
  type TaskContext,
  taskAt,
} from "../../src/pool/index.js";

interface Tasks {
  default(range: Range): number;
  score(words: string[], context: TaskContext<{ bonus: number }, "tick", { seen: number }>): Promise<bigint>;
  mean(values: Float64Array): number;
}

const pool = createPool();
const sum = taskAt<Tasks>("tasks.js");
const score = taskAt<Tasks, "score">("tasks.js", "score");
const shared = { bonus: 1 };

expectTypeOf(pool).toExtend<Executor>();
expectTypeOf(await pool.run(sum, { parts: splitRange(9) })).toEqualTypeOf<number[]>();
expectTypeOf(await pool.run(sum, { parts: splitRange(9), initial: 0, merge: (a, n) => a + n })).toEqualTypeOf<number>();
await pool.run(taskAt<Tasks, "mean">("tasks.js", "mean"), { parts: splitArray(new Float64Array(9)) });

const text = await pool.run(score, {
  parts: splitArray(["a"]),
  shared,
  initial: "",
  async merge(total, result) {
    expectTypeOf(result).toEqualTypeOf<bigint>();
    return total + result;
  },
  onEvent: (event) => expectTypeOf(event).toEqualTypeOf<"tick">(),
});
expectTypeOf(text).toEqualTypeOf<string>();

const onEvent = (event: "tick") => event;
for await (const result of pool.map(score, [["a"]], { shared, onEvent })) expectTypeOf(result).toEqualTypeOf<bigint>();
pool.map(score, [["a"]], { shared, onEvent: (event) => expectTypeOf(event).toEqualTypeOf<"tick">() });
for await (const result of pool.map("tasks.js", [1])) expectTypeOf(result).toBeUnknown();
const untyped = await pool.run("tasks.js", { parts: [1], shared, initial: 0, merge: (total, n: number) => total + n });
expectTypeOf(untyped).toEqualTypeOf<number>();

// @ts-expect-error: the parts are not ranges
await pool.run(sum, { parts: ["a"] });
// @ts-expect-error: the items are not ranges
pool.map(sum, [1]);
// @ts-expect-error: the result is not text
await pool.run(sum, { parts: splitRange(9), initial: "", merge: (total: string, n: string) => total + n });
// @ts-expect-error: the task needs shared data
await pool.run(score, { parts: [["a"]] });
// @ts-expect-error: the task needs shared data
pool.map(score, [["a"]]);
// @ts-expect-error: the bonus is not a number
pool.map(score, [["a"]], { shared: { bonus: "1" } });
// @ts-expect-error: there is no such export
taskAt<Tasks, "nothing">("tasks.js", "nothing");
