// From terms that name columns to a query that numbers them, and knows what kind of value each use reads.
import { invalidOption } from "../common/errors.js";
import type { ColumnName } from "../records/columns.js";
import type { ValueKind } from "../records/kernel/exports.js";
import type { ColumnRequest, Planned } from "../records/plan.js";
import type { Profile } from "../records/sniff/value-style.js";
import type { Terms } from "./options.js";
import type { Constant, Field, Filter, Place } from "./parse-filter.js";
import type { Bucket, Statistic, StatisticTerm } from "./parse-terms.js";

export type Condition =
  | { test: "and" | "or"; parts: Condition[] }
  | {
      test: "compare" | "in" | "search" | "missing";
      kind: ValueKind;
      subject: number;
      /** Columns by their number, and constants. */
      others: (number | string)[];
      outcomes?: number;
      place?: Place;
      negated?: boolean;
    };

export interface Measure {
  statistic: Statistic;
  column: number | undefined;
  kind: ValueKind;
  fraction: number;
  lenient: boolean;
}

/** It can be cloned. Columns are places in the read plan. */
export interface Query {
  keys: { column: number; bucket: Bucket | undefined }[];
  measures: Measure[];
  filter: Condition | undefined;
  order: Terms["order"];
  exactKeys: boolean;
  /** Decides which keys are numbers, for their order. */
  decimalMark: string;
}

type Use = Planned["uses"][number];
/** Notes a use of a column, and tells what became of it. */
type Resolve = (column: ColumnName, kind: ColumnRequest["kind"]) => Use;

const READS_TEXT: Statistic[] = ["count", "distinct", "first", "last"];
const LOOKS_LIKE_TIME = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?$/i;
const LOOKS_LIKE_NUMBER = /^[-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?$/i;
/** The outcomes of `=` and `!=`. */
const EQUALITIES = [2, 5];

export function columnRequestsOf(terms: Terms): ColumnRequest[] {
  const requests: ColumnRequest[] = [];
  buildQuery(terms, ".", (column, kind) => ({ column: requests.push({ column, kind }), kind: "text" }));
  return requests;
}

/** `planned` must come from this query's column requests. */
export function resolveQuery(terms: Terms, { uses, model }: Planned): Query {
  let next = 0;
  return buildQuery(terms, model.dialect.decimalMark ?? ".", () => uses[next++]);
}

function buildQuery(terms: Terms, decimalMark: string, resolve: Resolve): Query {
  return {
    keys: terms.keys.map(({ column, bucket }) => ({ column: resolve(column, bucket?.kind ?? "text").column, bucket })),
    measures: terms.statistics.map((term) => buildMeasure(term, resolve)),
    filter: terms.filter && buildCondition(terms.filter, resolve),
    order: terms.order,
    exactKeys: terms.exactKeys,
    decimalMark,
  };
}

function buildMeasure(
  { statistic, column, kind, fraction = 0, lenient = false }: StatisticTerm,
  resolve: Resolve,
): Measure {
  const usual =
    statistic === "min" || statistic === "max" ? kindOfValues : READS_TEXT.includes(statistic) ? "text" : "number";
  const use = column && resolve(column, kind ?? usual);
  return { statistic, column: use?.column, kind: use?.kind ?? "text", fraction, lenient };
}

/** Unless nearly nothing is a number or a time, the rest is an error: a silent order by text would put 9 above 10. */
function kindOfValues({ presentCount, numberCount, timeCount, amountCount }: Profile): ValueKind {
  if (timeCount > numberCount && timeCount * 2 >= presentCount) return "time";
  return (numberCount + amountCount) * 2 >= presentCount ? "number" : "text";
}

function buildCondition(filter: Filter, resolve: Resolve): Condition {
  if ("parts" in filter) return { test: filter.test, parts: filter.parts.map((part) => buildCondition(part, resolve)) };
  const others: (Field | Constant)[] = filter.others;
  const kind = kindOfTest(filter, others);
  const subject = resolve(filter.subject.column, kind);
  const resolved = others.map((other) => ("column" in other ? resolve(other.column, kind).column : other.constant));
  return { ...filter, kind: subject.kind, subject: subject.column, others: resolved };
}

function kindOfTest(filter: Exclude<Filter, { parts: Filter[] }>, others: (Field | Constant)[]): ColumnRequest["kind"] {
  const { test, subject } = filter;
  if (test === "search" || test === "missing") return "text";
  const given = [subject, ...others].flatMap((operand) => ("column" in operand && operand.kind ? [operand.kind] : []));
  if (new Set(given).size > 1) throw invalidOption(`--where compares a ${given[0]} with a ${given[1]}`);
  if (given.length > 0) return given[0];
  const constants = others.filter((other) => "constant" in other);
  if (constants.length === 0) return kindOfValues;
  if (constants.every(({ isNumber }) => isNumber)) return "number";
  const mayBeTimes = constants.every(({ constant }) => LOOKS_LIKE_TIME.test(constant));
  const isOrdering = filter.test === "compare" && !EQUALITIES.includes(filter.outcomes);
  if (!mayBeTimes && !isOrdering) return "text";
  return (profile) => {
    if (mayBeTimes) return profile.timeCount * 2 >= profile.presentCount ? "time" : "text";
    // Quotes around a bound do not make a column of times or numbers compare as text.
    const kind = kindOfValues(profile);
    return kind === "number" && !LOOKS_LIKE_NUMBER.test(constants[0].constant) ? "text" : kind;
  };
}
