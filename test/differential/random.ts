import { seeded } from "../sort/support.js";

/** `SEED=7 RUNS=10 npx vitest run test/differential` tries other cases, and ten times as many. */
const FIRST_SEED = Number(process.env.SEED ?? 1);
const RUNS = Number(process.env.RUNS ?? 1);

export const seeds = (count) => Array.from({ length: count * RUNS }, (_, index) => FIRST_SEED + index);

export function randomOf(seed) {
  const below = seeded(seed);
  const between = (least, most) => least + below(most - least + 1);
  return {
    below,
    between,
    oneIn: (count) => below(count) === 0,
    pick: (items) => items[below(items.length)],
    list: (least, most, make) => Array.from({ length: between(least, most) }, (_, index) => make(index)),
  };
}
