import { MomentsKept, Opcode, Statistic, Storage } from "../kernel/abi.js";
import { column, type Expression, Interner, partsOf } from "../kernel/expression.js";
import type { Accumulator, Groups } from "./plan/plan.js";
import { readCell, readsNumbers, type Untyped } from "./value.js";

interface Result {
  accumulator: Accumulator;
  statistic: Statistic;
  /** For a percentile, in millionths. */
  fraction: number | undefined;
}

const KEPT: Partial<Record<Statistic, MomentsKept>> = {
  [Statistic.Min]: MomentsKept.Extremes,
  [Statistic.Max]: MomentsKept.Extremes,
  [Statistic.Variance]: MomentsKept.Squares,
  [Statistic.Stddev]: MomentsKept.Squares,
};

/** Collects a group-by's keys and statistics. Each gives a column of the finished groups, and they share what they can. */
export class Grouping {
  readonly #keys: Groups["keys"] = [];
  readonly #interner = new Interner();
  readonly #accumulators = new Map<string, Accumulator>();
  readonly #results = new Map<string, Result>();
  readonly #reread: Groups["reread"] = { numbers: [], times: [] };
  readonly #names = new Map<Expression["text"], string>();

  key(value: Expression): Expression {
    const result = column(value.storage === Storage.Raw ? Storage.Text : value.storage, `key ${this.#keys.length}`);
    this.#keys.push({ value, column: result });
    return result;
  }

  moment(decimals: Expression, statistic: Statistic): Expression {
    return this.result(Opcode.Moments, [decimals], [], Storage.Decimal, statistic);
  }

  doubleSum(doubles: Expression, statistic: Statistic): Expression {
    return this.result(Opcode.DoubleSum, [doubles], [], Storage.Double, statistic);
  }

  percentile(decimals: Expression, fraction: number): Expression {
    return this.result(Opcode.Percentiles, [decimals], [], Storage.Decimal, Statistic.Value, fraction);
  }

  result(
    opcode: Opcode,
    args: Accumulator["args"],
    numbers: number[],
    storage = Storage.Decimal,
    statistic = Statistic.Value,
    fraction?: number,
  ): Expression {
    const key = `${opcode} ${args.map((arg) => arg && this.#interner.idOf(arg))} ${numbers}`;
    const accumulator = this.#accumulators.get(key) ?? { opcode, args, numbers };
    this.#accumulators.set(key, accumulator);
    const result = column(storage, `${key} ${statistic} ${fraction}`);
    this.#results.set(result.text as string, { accumulator, statistic, fraction });
    return result;
  }

  /** A column of the groups that holds some of a value's cells. They have its kind, and are read as it would be. */
  cellsOf(cell: Expression, source: Untyped): Untyped {
    const read: Untyped["read"] = (reading, setting) => {
      const reread = readsNumbers(reading) ? this.#reread.numbers : reading === "parse_time" ? this.#reread.times : [];
      reread.push(...source.origins.map((origin) => origin.cell));
      return readCell(cell, reading, setting);
    };
    this.#names.set(cell.text, source.origins[0].name);
    return { ...source, cell, read };
  }

  /** Leaves out the statistics that none of these expressions uses. */
  finish(roots: Iterable<Expression | undefined>, isExact: boolean): Groups {
    const places = new Map<Accumulator, number>();
    const accumulators: Accumulator[] = [];
    const results = new Map<Expression["text"], Groups["results"][number]>();
    for (const part of partsOf(roots)) {
      const result = part.routine === undefined ? this.#results.get(part.text as string) : undefined;
      if (!result || results.has(part.text)) continue;
      const { accumulator, statistic, fraction } = result;
      if (!places.has(accumulator))
        places.set(accumulator, accumulators.push({ ...accumulator, numbers: [...accumulator.numbers] }) - 1);
      const place = places.get(accumulator) as number;
      const { opcode, numbers } = accumulators[place];
      if (opcode === Opcode.Moments) numbers[0] = Math.max(numbers[0] ?? 0, KEPT[statistic] ?? MomentsKept.Sum);
      const detail = fraction === undefined ? 0 : numbers.push(fraction) - 1;
      results.set(part.text, { column: part, accumulator: place, statistic, detail });
    }
    return {
      keys: this.#keys,
      accumulators,
      results: [...results.values()],
      isExact,
      reread: this.#reread,
      names: this.#names,
    };
  }
}
