import { COLUMNS, decimalText, instantText, WORDS } from "./tables.js";

// An expression has `text` for millrace, and `sql` that asks DuckDB for the same value. They differ where millrace does
// on purpose: in `sql`, an empty text cell is '', decimals are widened, and what is not finite is null.
// `text` has only the parentheses that its operators' levels need, so that it tests precedence too.
const [OR, AND, NOT, COMPARISON, CONCAT, SUM, PRODUCT, SIGN, ATOM] = [1, 2, 3, 4, 5, 6, 7, 8, 9];
const [MOST_WHOLE_DIGITS, MOST_SCALE] = [24, 8];

export const quote = (text) => `'${text.replaceAll("'", "''")}'`;
export const finite = (sql) => `finite(${sql})`;
const operand = (expression, level) => (expression.level < level ? `(${expression.text})` : expression.text);
const same = (type, text) => ({ type, text, sql: text, level: ATOM });
const string = (text) => same("text", quote(text));
const sqlOf = (expression) => expression.sql;
const textOf = (expression) => expression.text;

export function call(type, name, ...args) {
  const spell = (part) => `${name}(${args.map(part).join(", ")})`;
  return { type, text: spell(textOf), sql: spell(sqlOf), level: ATOM };
}

function infix(type, left, operator, right, level) {
  const text = `${operand(left, level === COMPARISON ? level + 1 : level)} ${operator} ${operand(right, level + 1)}`;
  return { type, text, sql: `(${left.sql} ${operator} ${right.sql})`, level };
}

function postfix(left, words, sql = left.sql) {
  return { type: "boolean", text: `${operand(left, CONCAT)} ${words}`, sql: `(${sql} ${words})`, level: COMPARISON };
}

function cast(type, value, name) {
  return { type, text: `${operand(value, ATOM)}::${name}`, sql: `(${value.sql})::${name}`, level: ATOM };
}

/** Marks an expression as an exact number of at most this size. */
export function exact(expression, wholeDigits, scale, sql = expression.sql) {
  return { ...expression, type: "decimal", wholeDigits, scale, sql: `(${sql})::decimal(38, ${scale})` };
}

export function numberLiteral(text) {
  const [whole, fraction = ""] = text.split(".");
  return exact({ ...same("decimal", text), level: text.startsWith("-") ? SIGN : ATOM }, whole.length, fraction.length);
}

export function column({ name, type, wholeDigits, scale }) {
  const sql = type === "text" ? `coalesce("${name}", '')` : `"${name}"`;
  return { type, text: name, sql, level: ATOM, wholeDigits, scale, isColumn: true };
}

/** A column of a text file has no type until something gives it one. */
export function typed(expression) {
  if (!expression.isColumn) return expression;
  if (expression.type === "text") return infix("text", expression, "||", string(""), CONCAT);
  if (expression.type === "time") return cast("time", expression, "timestamp");
  return exact(cast("decimal", expression, "decimal"), expression.wholeDigits, expression.scale, expression.sql);
}

/** Text that is never empty and has no outer spaces, for keys and statistics, which treat those specially. */
export const framed = (text) =>
  infix("text", infix("text", string("<"), "||", text, CONCAT), "||", string(">"), CONCAT);

const widest = (values, size) => Math.max(...values.map((value) => value[size]));

/** Gives an expression the type of the values that it chooses among. */
function oneOf(expression, values) {
  const { type } = values[0];
  if (type !== "decimal") return { ...expression, type };
  return exact(expression, widest(values, "wholeDigits"), widest(values, "scale"));
}

/** DuckDB keeps the smaller scale when two decimals of 38 digits meet, so each is given the larger first. */
function aligned(values) {
  if (values[0].type !== "decimal") return values;
  return values.map((value) => exact(value, value.wholeDigits, widest(values, "scale")));
}

export function arithmetic(left, operator, right) {
  if (operator === "*") {
    return exact(infix("", left, "*", right, PRODUCT), left.wholeDigits + right.wholeDigits, left.scale + right.scale);
  }
  const [a, b] = aligned([left, right]);
  if (operator === "+" || operator === "-") {
    return exact(infix("", a, operator, b, SUM), widest([a, b], "wholeDigits") + 1, a.scale);
  }
  // DuckDB's `//` of decimals does not cut, so both operators work on whole units.
  const units = (value) => `replace(${value.sql}::varchar, '.', '')::hugeint`;
  const sql = `(${units(a)} ${operator} nullif(${units(b)}, 0))`;
  const expression = infix("", a, operator, b, PRODUCT);
  if (operator === "//") return exact(expression, a.wholeDigits + right.scale, 0, sql);
  return exact(
    expression,
    b.wholeDigits,
    a.scale,
    `${sql}::decimal(38, 0) * ${a.scale ? `0.${"1".padStart(a.scale, "0")}` : 1}`,
  );
}

const asDouble = (value) => ({ ...value, sql: `(${value.sql})::varchar::double` });
const double = (expression) => ({ ...expression, type: "double", sql: finite(expression.sql) });

export function quotient(left, right) {
  const divisor = { ...right, sql: `nullif(${asDouble(right).sql}, 0)` };
  return double(infix("", asDouble(left), "/", divisor, PRODUCT));
}

export function comparison(left, operator, right) {
  const [a, b] = aligned([left, right]);
  return infix("boolean", a, operator, b, COMPARISON);
}

const UNITS = ["second", "minute", "hour", "day", "month", "year"];
const PATTERNS = ["[a-z]+", "^[A-Z]", "o$", "(a|b)+", "[^ -]+", "(?i)OSLO", "[0-9]", "(.)-(.)", "i.t"];
const GROUP_PATTERNS = ["([a-z])([a-z]+)", "(?P<first>[^ ]+) ([^ ]+)", "(?i)(o)(s)"];
const LIKE_PATTERNS = ["%o", "O%", "%a%", "_", "__", "%gift%", "_slo%", "%é%", "%ü_ich%", "%", "", "%a%b%", "київ"];
const TIME_FORMATS = ["%Y-%m", "%d/%m/%Y %H:%M:%S", "%a %b %y", "%A, %B %d", "%I:%M %p"];

/** Makes random expressions of each type. Every one reads a column, and nests no deeper than it is told. */
export function expressionsOf(random) {
  const { pick, between, oneIn } = random;
  const whole = (least, most) => same("decimal", String(between(least, most)));
  const columnOf = (type) => column(pick(COLUMNS.filter((candidate) => candidate.type === type)));
  const maybeNot = () => pick(["", "not "]);
  const comparator = () => pick(["=", "!=", "<>", "<", "<=", ">", ">="]);

  const literals = {
    decimal: () => numberLiteral(decimalText(random, pick([1, 1, 3]), pick([0, 0, 2]))),
    text: () => string(pick(WORDS)),
    time: () => same("time", `timestamp ${quote(instantText(random).replace("T", " ").replace("Z", ""))}`),
  };
  const other = (type, depth) => (oneIn(2) ? literals[type]() : of(type, depth));

  /** The forms that choose among values of any one type. */
  const choices = (type) => [
    (depth) => {
      const values = aligned([of(type, depth), typed(other(type, depth))]);
      return oneOf(call("", "if", boolean(depth), ...values), values);
    },
    (depth) => {
      const values = aligned([typed(of(type, depth)), other(type, depth), literals[type]()]);
      const [first, second, hasElse] = [boolean(depth), boolean(0), oneIn(2)];
      const spell = (part) =>
        `case when ${part(first)} then ${part(values[0])} when ${part(second)} then ${part(values[1])}` +
        `${hasElse ? ` else ${part(values[2])}` : ""} end`;
      return oneOf({ text: spell(textOf), sql: spell(sqlOf), level: ATOM }, values);
    },
    (depth) => {
      const values = aligned([of(type, depth), literals[type]()]);
      return oneOf(call("", "nullif", ...values), values);
    },
    (depth) => {
      const values = aligned([mayBeMissing(type, depth), literals[type]()]);
      return oneOf(call("", "coalesce", ...values), values);
    },
    (depth) => {
      const values = [of(type, depth), typed(other(type, depth))];
      const args = type === "text" ? values.map(framed) : aligned(values);
      return oneOf(call("", pick(["least", "greatest"]), ...args), args);
    },
  ];

  /** A value for the places where an empty text cell is missing, and not ''. */
  function mayBeMissing(type, depth) {
    if (type !== "text") return of(type, depth);
    const cell = oneIn(2) ? columnOf("text") : call("text", pick(["lower", "upper"]), columnOf("text"));
    return { ...cell, sql: `nullif(${cell.sql}, '')` };
  }

  const operation = (depth) =>
    arithmetic(decimal(depth), pick(["+", "-", "*", "*", "//", "%"]), other("decimal", depth));
  const decimalForms = [
    operation,
    operation,
    operation,
    operation,
    operation,
    (depth) => {
      const value = decimal(depth);
      return oneOf({ text: `-${operand(value, ATOM)}`, sql: `-(${value.sql})`, level: SIGN }, [value]);
    },
    (depth) => {
      const value = decimal(depth);
      return exact(
        call("", pick(["abs", "sign", "floor", "ceil", "round"]), value),
        value.wholeDigits + 1,
        value.scale,
      );
    },
    (depth) => {
      const value = decimal(depth);
      return exact(call("", "round", value, whole(-2, 3)), Math.max(3, value.wholeDigits + 1), value.scale);
    },
    (depth) => exact(call("", "length", text(depth)), 4, 0),
    (depth) => exact(call("", pick([...UNITS, "isodow"]), moment(depth)), 4, 0),
    (depth) => exact(call("", "date_diff", string(pick(UNITS)), moment(depth), other("time", depth)), 10, 0),
    (depth) => exact(call("", "epoch_ms", time(depth)), 13, 0),
    ...choices("decimal"),
  ];

  // No form subtracts or rounds doubles, where a difference in the last bit would grow past any tolerance.
  const doubleForms = [
    (depth) => quotient(decimal(depth), other("decimal", depth)),
    (depth) => quotient(approximate(depth), other("decimal", depth)),
    (depth) => double(call("", pick(["sqrt", "ln", "log10"]), asDouble(decimal(depth)))),
    (depth) => double(call("", "exp", asDouble(arithmetic(decimal(depth), "%", numberLiteral("20"))))),
    (depth) => double(call("", "pow", asDouble(decimal(depth)), same("", pick(["2", "3", "0.5", "-1", "0"])))),
    (depth) => double(infix("", approximate(depth), "*", asDouble(other("decimal", depth)), PRODUCT)),
    (depth) => double(infix("", call("", "abs", approximate(depth)), "+", whole(0, 9), SUM)),
    (depth) => double(call("", "epoch", time(depth))),
  ];

  const textForms = [
    (depth) => call("text", pick(["lower", "upper", "trim"]), text(depth)),
    (depth) => infix("text", text(depth), "||", other("text", depth), CONCAT),
    (depth) => call("text", "substr", text(depth), whole(-4, 6), ...random.list(0, 1, () => whole(0, 5))),
    (depth) => call("text", pick(["left", "right"]), text(depth), whole(-3, 5)),
    (depth) => call("text", "replace", text(depth), string(pick(["a", "o", " ", "ü", "'"])), other("text", 0)),
    (depth) => call("text", "split_part", text(depth), string(pick([" ", "-", ", ", "ã"])), whole(-2, 3)),
    (depth) => call("text", "regexp_extract", text(depth), string(pick(PATTERNS))),
    (depth) => call("text", "regexp_extract", text(depth), string(pick(GROUP_PATTERNS)), whole(0, 2)),
    (depth) => {
      const flags = random.list(0, 1, () => string("g"));
      return call("text", "regexp_replace", text(depth), string(pick(GROUP_PATTERNS)), string("\\2$\\1"), ...flags);
    },
    (depth) => call("text", "dayname", moment(depth)),
    (depth) => call("text", "strftime", time(depth), string(pick(TIME_FORMATS))),
    ...choices("text"),
  ];

  const timeForms = [
    (depth) => {
      const interval = same("", `interval ${between(0, 40)} ${pick(UNITS)}`);
      return infix("time", time(depth), pick(["+", "-"]), interval, SUM);
    },
    (depth) => call("time", "date_trunc", string(pick(["second", "minute", "hour"])), time(depth)),
    (depth) => {
      const format = string("%d/%m/%Y %H:%M:%S");
      return call("time", "strptime", call("text", "strftime", time(depth), format), format);
    },
    () => {
      const seconds = arithmetic(column(COLUMNS.find(({ name }) => name === "qty")), "+", numberLiteral("1772366400"));
      const instant = call("time", "to_timestamp", seconds);
      return { ...instant, sql: `${instant.sql}::timestamp` };
    },
    ...choices("time"),
  ];

  const comparable = () => pick(["decimal", "decimal", "text", "time"]);
  const tests = [
    (depth, type = comparable()) => comparison(of(type, depth), comparator(), other(type, depth)),
    (depth, type = comparable()) => comparison(of(type, depth), comparator(), literals[type]()),
    (depth) => comparison(approximate(depth), pick(["<", ">"]), same("double", "1.2345678912")),
    (depth) => comparison(date(depth), comparator(), same("date", `date '${instantText(random).slice(0, 10)}'`)),
    (depth, type = pick(["decimal", "text"])) => {
      const [value, ...items] = aligned([of(type, depth), ...random.list(1, 5, literals[type])]);
      const spell = (part) => `(${items.map(part).join(", ")})`;
      return infix(
        "boolean",
        value,
        `${maybeNot()}in`,
        { text: spell(textOf), sql: spell(sqlOf), level: ATOM },
        COMPARISON,
      );
    },
    (depth, type = comparable()) => {
      const [value, low, high] = aligned([of(type, depth), literals[type](), literals[type]()]);
      const bounds = { text: `${low.text} and ${high.text}`, sql: `${low.sql} and ${high.sql}`, level: ATOM };
      return infix("boolean", value, `${maybeNot()}between`, bounds, COMPARISON);
    },
    (depth) => postfix(text(depth), `${maybeNot()}${pick(["like", "ilike"])} ${quote(pick(LIKE_PATTERNS))}`),
    (depth) => {
      const [words, value, part] = [pick(["contains", "starts with", "ends with"]), text(depth), literals.text()];
      return { ...postfix(value, `${words} ${part.text}`), sql: call("", words.replace(" ", "_"), value, part).sql };
    },
    (depth) => postfix(mayBeMissing(comparable(), depth), `is ${maybeNot()}null`),
    (depth) => call("boolean", "regexp_matches", text(depth), string(pick(PATTERNS))),
  ];
  const logic = [
    (depth) => infix("boolean", boolean(depth), "and", boolean(depth), AND),
    (depth) => infix("boolean", boolean(depth), "or", boolean(depth), OR),
    (depth) => {
      const value = boolean(depth);
      return { type: "boolean", text: `not ${operand(value, NOT)}`, sql: `(not ${value.sql})`, level: NOT };
    },
  ];

  const isLeaf = (depth) => depth <= 0 || oneIn(5);
  const text = (depth) => (isLeaf(depth) ? columnOf("text") : pick(textForms)(depth - 1));
  const time = (depth) => (isLeaf(depth) ? columnOf("time") : pick(timeForms)(depth - 1));
  const moment = (depth) => (depth > 0 && oneIn(4) ? date(depth) : time(depth));
  const boolean = (depth) => pick(depth > 0 && oneIn(2) ? logic : tests)(depth - 1);
  const approximate = (depth) => (depth <= 0 ? doubleForms[0](0) : pick(doubleForms)(depth - 1));

  function decimal(depth) {
    const value = isLeaf(depth) ? columnOf("decimal") : pick(decimalForms)(depth - 1);
    // DuckDB's decimals end at 38 digits, and a sum of these must fit as well.
    return value.wholeDigits <= MOST_WHOLE_DIGITS && value.scale <= MOST_SCALE ? value : decimal(depth);
  }

  function date(depth) {
    if (oneIn(3)) return cast("date", time(depth - 1), "date");
    const start = call(
      "date",
      "date_trunc",
      string(pick(["day", "week", "month", "quarter", "year"])),
      time(depth - 1),
    );
    return { ...start, sql: `${start.sql}::date` };
  }

  const makers = { decimal, double: approximate, text, time, date, boolean };
  const of = (type, depth) => makers[type](depth);
  return { ...makers, of, columnOf };
}
