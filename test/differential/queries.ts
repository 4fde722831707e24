import {
  arithmetic,
  call,
  column,
  comparison,
  exact,
  expressionsOf,
  finite,
  framed,
  numberLiteral,
  quotient,
  typed,
} from "./expressions.js";
import { COLUMNS, ID } from "./tables.js";

// A query has millrace's `options`, the `sql` that asks DuckDB the same, and the expressions of its `outputs` by name.

const DEPTH = 3;
/** DuckDB's variances, percentiles and sums of doubles round at every step. */
const STATISTIC_TOLERANCE = 1e-7;

const named = (prefix, items) => Object.fromEntries(items.map((item, index) => [`${prefix}${index}`, item]));
export const aliased = (outputs) => Object.entries(outputs).map(([name, { text }]) => `${text} as ${name}`);
const selectSql = (outputs) => Object.entries(outputs).map(([name, { sql }]) => `${sql} as ${name}`);
export const conjunction = (conditions) => ["true", ...conditions.map(({ sql }) => sql)].join(" and ");
const orderSql = (keys) => keys.map(({ sql, descending }) => `${sql} ${descending ? "desc" : "asc"} nulls last`);
const orderText = (keys) => keys.map(({ text, descending }) => (descending ? `${text}:desc` : text));

/** One of the three ways in which the library takes `select`. */
function selectOption(random, outputs) {
  const byName = Object.fromEntries(Object.entries(outputs).map(([name, { text }]) => [name, text]));
  return random.pick([byName, aliased(outputs), aliased(outputs).join(", ")]);
}

export function randomFilters(random, least = 0) {
  const make = expressionsOf(random);
  return random.list(least, random.oneIn(4) ? 2 : 1, () => make.boolean(random.below(DEPTH + 1)));
}

const conditionOption = (name, conditions) => (conditions.length ? { [name]: conditions.map(({ text }) => text) } : {});

function randomPage(random, { hasOffset }) {
  const limit = random.oneIn(4) ? { limit: random.between(1, 400) } : {};
  const offset = hasOffset && random.oneIn(4) ? { offset: random.below(random.pick([3, 300])) } : {};
  const options = { ...limit, ...offset };
  return { options, sql: `limit ${options.limit ?? "all"} offset ${options.offset ?? 0}` };
}

function recordQuery(random, keys, page) {
  const make = expressionsOf(random);
  const types = ["decimal", "decimal", "double", "text", "text", "time", "date", "boolean"];
  const computed = random.list(1, 4, () => typed(make.of(random.pick(types), random.between(1, DEPTH))));
  const outputs = { n: typed(column(ID)), ...named("e", computed) };
  const filters = randomFilters(random);
  const order = [...orderSql(keys), "id"];
  return {
    outputs,
    options: { select: selectOption(random, outputs), ...conditionOption("where", filters), ...page.options },
    sql: `select ${selectSql(outputs)} from records where ${conjunction(filters)} order by ${order} ${page.sql}`,
  };
}

export const rowsQuery = (random) => recordQuery(random, [], randomPage(random, { hasOffset: true }));

function sortKey(random) {
  const make = expressionsOf(random);
  const cell = column(random.pick(COLUMNS));
  const suffix = { decimal: ":num", time: ":time", text: ":text" }[cell.type];
  const key = random.pick([
    () => cell,
    () => ({ ...cell, text: cell.text + suffix }),
    () => typed(make.of(random.pick(["decimal", "time", "date"]), 2)),
    () => call("text", "coalesce", framed(make.text(2)), { text: "'none'", sql: "'none'" }),
  ])();
  return { ...key, descending: random.oneIn(2) };
}

/** A query for `sort` or `merge`. `orderSql` is the order that `merge` needs of its inputs. */
export function sortQuery(random) {
  const keys = random.list(1, 3, () => sortKey(random));
  const query = recordQuery(random, keys, randomPage(random, { hasOffset: false }));
  return { ...query, options: { ...query.options, by: orderText(keys) }, orderSql: [...orderSql(keys), "id"].join() };
}

function groupKey(random) {
  const make = expressionsOf(random);
  return random.pick([
    () => make.columnOf("text"),
    () => framed(make.text(2)),
    () => typed(make.of(random.pick(["decimal", "time", "date", "boolean"]), 2)),
  ])();
}

/** Makes random statistics. Some have a `filter (where ...)`. */
function statisticsOf(random) {
  const make = expressionsOf(random);
  const depth = () => random.below(DEPTH);

  function statistic(type, text, sql, condition = "true") {
    const filters = random.oneIn(4) ? [make.boolean(1)] : [];
    return {
      type,
      text: text + filters.map((filter) => ` filter (where ${filter.text})`).join(""),
      sql: `${sql} filter (where ${condition} and ${conjunction(filters)})`,
    };
  }

  const counted = (text, sql) => exact(statistic("decimal", text, sql), 5, 0);
  const ofValue = (name, value, type = value.type) =>
    statistic(type, `${name}(${value.text})`, `${name}(${value.sql})`);
  const rounded = (text, sql) => {
    const result = statistic("double", text, sql);
    return { ...result, sql: finite(result.sql), tolerance: STATISTIC_TOLERANCE };
  };
  const textValue = () => {
    const value = random.oneIn(2) ? make.columnOf("text") : framed(make.text(depth()));
    return { ...value, sql: `nullif(${value.sql}, '')` };
  };
  const anyValue = () => (random.oneIn(3) ? textValue() : typed(make.of(random.pick(["decimal", "time"]), depth())));

  function small() {
    const value = make.decimal(depth());
    return value.wholeDigits <= 6 ? { ...value, sql: `${value.sql}::double` } : small();
  }

  const count = () => counted(random.pick(["count()", "count(*)"]), "count(*)");
  const sum = (value = make.decimal(depth())) => exact(ofValue("sum", value), value.wholeDigits + 5, value.scale);
  const forms = [
    count,
    sum,
    (value = anyValue()) => counted(`count(${value.text})`, `count(${value.sql})`),
    (value = anyValue()) =>
      counted(`${random.pick(["distinct(", "count(distinct "])}${value.text})`, `count(distinct ${value.sql})`),
    () => ofValue(random.pick(["min", "max"]), random.oneIn(2) ? anyValue() : make.decimal(0)),
    (value = make.double(depth())) => rounded(`sum(abs(${value.text}))`, `sum(abs(${value.sql}))`),
    (value = small(), name = random.pick(["mean", "avg", "variance", "stddev", "median"])) =>
      rounded(`${name}(${value.text})`, `${name}(${value.sql})`),
    (value = small(), percent = random.pick([0, 25, 90, 99.9, 100])) =>
      rounded(`p${percent}(${value.text})`, `quantile_cont(${value.sql}, ${percent / 100})`),
    (x = small(), y = small()) => rounded(`corr(${x.text}, ${y.text})`, `corr(${x.sql}, ${y.sql})`),
    (value = textValue(), name = random.pick(["first", "last"])) =>
      statistic("text", `${name}(${value.text})`, `${name}(${value.sql} order by id)`, `${value.sql} is not null`),
    (value = anyValue()) => {
      // No two records share this order, since SQL leaves ties open.
      const shuffled = arithmetic(arithmetic(column(ID), "*", numberLiteral("7919")), "%", numberLiteral("100003"));
      const { text, sql } = call("", random.pick(["arg_min", "arg_max"]), value, random.pick([column(ID), shuffled]));
      return statistic(value.type, text, sql);
    },
    () => arithmetic(sum(make.decimal(0)), random.pick(["+", "-", "*", "//", "%"]), count()),
    () => quotient(sum(), count()),
  ];
  return { count, sum, any: () => random.pick(forms)() };
}

export function aggregateQuery(random, { manyGroups = false } = {}) {
  const statistics = statisticsOf(random);
  const spread = manyGroups ? [arithmetic(column(ID), "%", numberLiteral("15013"))] : [];
  const keys = named("k", [...spread, ...random.list(0, 2, () => groupKey(random))]);
  const firstId = { type: "decimal", text: "min(id)", sql: "min(id)" };
  const selected = { n: firstId, ...named("s", random.list(1, 3, statistics.any)) };
  const filters = randomFilters(random);
  const total = () => random.pick([statistics.count, statistics.sum])();
  const having = random.oneIn(4) ? [comparison(total(), random.pick([">", "<=", "!="]), numberLiteral("2"))] : [];
  const order = [...(random.oneIn(3) ? [{ ...total(), descending: random.oneIn(2) }] : []), firstId];
  const page = randomPage(random, { hasOffset: true });
  const outputs = { ...keys, ...selected };
  const groups = Object.keys(keys).map((_, index) => index + 1);
  return {
    outputs,
    options: {
      ...(groups.length ? { by: aliased(keys) } : {}),
      select: selectOption(random, selected),
      ...conditionOption("where", filters),
      ...conditionOption("having", having),
      orderBy: orderText(order),
      ...page.options,
    },
    sql:
      `select ${selectSql(outputs)} from records where ${conjunction(filters)} group by ${groups.join() || "()"} ` +
      `having ${conjunction(having)} order by ${orderSql(order)} ${page.sql}`,
  };
}
