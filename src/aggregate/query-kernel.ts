import { invalidOption } from "../common/errors.js";
import { type Address, VALUE_KIND } from "../records/kernel/exports.js";
import type { ReadPlan } from "../records/plan.js";
import { RecordKernel } from "../records/read/record-kernel.js";
import { deriveMoment } from "./exact-moments.js";
import type { Condition, Measure, Query } from "./query.js";

// The enums of kernel/aggregate and kernel/filter.
const STATISTIC = { count: 0, sum: 1, min: 2, max: 3, mean: 4, variance: 5, stddev: 6 } as Record<string, number>;
const ONLY_VALUE = 7;
const REACH = { min: 32, max: 32, variance: 48, stddev: 48 } as Record<string, number>;
const LEAST_REACH = 16;
const ADD_PICK = { position: "addPositionPick", text: "addTextPick", time: "addTimePick" } as const;
const PLACE = { anywhere: 0, start: 1, end: 2 };
/** A byte in each entry tells them apart. */
const MAX_DETAILED = 255;

export interface KernelOutput {
  accumulator: Address;
  statistic: number;
  detail: number;
}

/** A kernel that knows a query. */
export class QueryKernel extends RecordKernel {
  readonly outputs: KernelOutput[];
  /** For hash tables. No result depends on it. */
  readonly seed = BigInt(Math.floor(Math.random() * 2 ** 53)) * 2047n;
  readonly #query: Query;
  readonly #textKeys: (Address | undefined)[];
  /** What several statistics share, by a name for it. */
  readonly #parts = new Map<string, Address>();
  readonly #fractionCounts = new Map<Address, number>();
  #detailedCount = 0;

  /** `numericKeys` tells which keys are ordered by value; until the data shows otherwise, all are. */
  constructor(plan: Pick<ReadPlan, "columns" | "timezone">, query: Query, numericKeys?: boolean[]) {
    super(plan);
    const { call, columns } = this;
    this.#query = query;
    this.hooks.deriveMoment = deriveMoment;
    this.#textKeys = query.keys.map(({ column, bucket }, place) => {
      if (bucket?.kind === "number") call.addNumberBucketKey(columns[column], bucket.width, bucket.scale);
      if (bucket?.kind === "time") call.addTimeBucketKey(columns[column], bucket.width, bucket.inMonths);
      if (bucket) return undefined;
      return call.addTextKey(
        columns[column],
        query.exactKeys,
        query.decimalMark.charCodeAt(0),
        numericKeys?.[place] ?? true,
      );
    });
    this.outputs = query.measures.map((measure) => this.#addMeasure(measure));
    if (this.#detailedCount > MAX_DETAILED)
      throw invalidOption(`the limit is ${MAX_DETAILED} columns with a percentile or distinct`);
    if (query.filter) call.setFilter(this.#addCondition(query.filter));
  }

  get numericKeys(): boolean[] {
    return this.#textKeys.map((key) => key === undefined || Boolean(this.call.isNumericKey(key)));
  }

  #addMeasure(measure: Measure): KernelOutput {
    const { call } = this;
    const { statistic, column, kind, lenient } = measure;
    const { exactKeys, measures } = this.#query;
    const output = (accumulator: Address, detail = 0): KernelOutput => ({
      accumulator,
      statistic: STATISTIC[statistic] ?? ONLY_VALUE,
      detail,
    });
    const shared = (name: string, add: () => Address): Address => this.#shared(`${name} ${column} ${lenient}`, add);
    if (column === undefined) return output(shared("counter", () => call.addCounter(0)));
    const source = this.columns[column];
    const numbers = (): Address => shared("numbers", () => call.addNumbers(source, lenient));
    const detailed = (name: string, add: () => Address): Address =>
      shared(name, () => {
        this.#detailedCount++;
        return add();
      });
    const texts = (): Address => shared("texts", () => call.addTexts(source, exactKeys));
    const pick = (by: keyof typeof ADD_PICK, direction: number): Address =>
      shared(`pick ${by} ${direction}`, () => call[ADD_PICK[by]](by === "time" ? source : texts(), direction, lenient));

    if (statistic === "distinct")
      return output(detailed("distinct", () => call.addDistinct(source, exactKeys, this.seed)));
    if (statistic === "first" || statistic === "last") return output(pick("position", statistic === "first" ? 1 : -1));
    if (statistic === "percentile") {
      const percentiles = detailed("percentiles", () => call.addPercentiles(numbers()));
      const detail = this.#fractionCounts.get(percentiles) ?? 0;
      this.#fractionCounts.set(percentiles, detail + 1);
      call.addFraction(percentiles, measure.fraction);
      return output(percentiles, detail);
    }
    const moments = measures.filter(
      (other) =>
        other.column === column && other.lenient === lenient && other.kind === "number" && other.statistic in STATISTIC,
    );
    // A count comes free with any other statistic of the same numbers.
    if (kind === "number" || (statistic === "count" && !lenient && moments.length > 0)) {
      const reach = Math.max(...moments.map((other) => REACH[other.statistic] ?? LEAST_REACH));
      return output(shared("moments", () => call.addMoments(numbers(), reach)));
    }
    if (statistic === "count" && kind === "text") return output(shared("counter", () => call.addCounter(source)));
    return output(pick(kind, statistic === "max" ? -1 : 1));
  }

  #shared(name: string, add: () => Address): Address {
    if (!this.#parts.has(name)) this.#parts.set(name, add());
    return this.#parts.get(name) as Address;
  }

  #addCondition(condition: Condition): Address {
    const { call } = this;
    if ("parts" in condition) {
      const junction = call.newJunction(condition.test === "or");
      for (const part of condition.parts) call.addPart(junction, this.#addCondition(part));
      return junction;
    }
    const { test, kind, outcomes = 0, place = "anywhere", negated = false } = condition;
    if (test === "missing") return call.newMissingTest(this.columns[condition.subject], negated);
    const { exactKeys } = this.#query;
    const [subject, ...others] = [condition.subject, ...condition.others].map((operand) => {
      if (typeof operand === "number") return call.newColumnOperand(this.columns[operand], VALUE_KIND[kind], exactKeys);
      const constant = call.newConstantOperand(
        ...this.put(exactKeys ? operand : operand.normalize()),
        VALUE_KIND[kind],
      );
      if (!constant)
        throw invalidOption(
          `--where: '${operand}' is not a ${kind === "time" ? "time such as '2026-03-01 12:00'; to compare text, put :text after the column" : kind}`,
        );
      return constant;
    });
    if (test === "compare") return call.newComparison(subject, others[0], outcomes);
    if (test === "search") return call.newTextSearch(subject, others[0], PLACE[place], negated);
    const membership = call.newMembership(subject, negated);
    for (const member of others) call.addMember(membership, member);
    return membership;
  }
}
