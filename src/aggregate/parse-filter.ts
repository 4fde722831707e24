import { invalidOption, type MillraceError } from "../common/errors.js";
import { type ColumnName, parseColumnName } from "../records/columns.js";
import { takeSuffixes } from "../records/expression.js";
import type { ValueKind } from "../records/kernel/exports.js";

export interface Constant {
  constant: string;
  isNumber: boolean;
}

export interface Field {
  column: ColumnName;
  kind: ValueKind | undefined;
}

export type Place = "anywhere" | "start" | "end";

/** A condition with each `not` moved into its tests. */
export type Filter =
  | { test: "and" | "or"; parts: Filter[] }
  /** `outcomes` has a bit for each that passes: 1 for less, 2 for equal and 4 for greater. */
  | { test: "compare"; subject: Field; others: [Field | Constant]; outcomes: number }
  | { test: "in"; subject: Field; others: Constant[]; negated: boolean }
  | { test: "search"; subject: Field; others: [Field | Constant]; place: Place; negated: boolean }
  | { test: "missing"; subject: Field; others: []; negated: boolean };

interface Token {
  kind: "text" | "time" | "number" | "name" | "symbol" | "end";
  text: string;
  at: number;
}

const MAX_DEPTH = 100;
const MAX_LENGTH = 2 ** 20;
const OUTCOMES: Record<string, number> = { "<": 1, "=": 2, "==": 2, "<=": 3, ">": 4, "!=": 5, "<>": 5, ">=": 6 };
const QUOTE_TEXT = "in --where, text goes in single quotes";
const KEYWORDS = /^(and|or|not|in|is|contains|starts|ends|with|missing)$/i;
const TOKEN =
  /\s*(?:(?<text>'[^']*(?:''[^']*)*')|(?<time>\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?)|(?<number>[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?(?![\p{L}\d_.]))|(?<name>(?:"[^"]*(?:""[^"]*)*"|[\p{L}\p{M}\d_$@.]+)(?::(?:num|text|time)\b)?)|(?<symbol>[<>=!]=|<>|[<>=(),])|(?<end>$))/iuy;

export function parseFilter(source: string): Filter {
  if (typeof source !== "string") throw invalidOption(`--where takes text, such as "region = 'West'"`);
  if (source.length > MAX_LENGTH) throw invalidOption(`--where takes at most ${MAX_LENGTH} characters of text`);
  return new FilterParser(source).parse();
}

function complaintAbout(character: string): string {
  if (`'"`.includes(character)) return "this quote is never closed";
  if ("&|!".includes(character)) return 'write "and", "or" or "not"';
  return "`‘’“”".includes(character)
    ? `text goes in plain 'single' quotes, and a name in "double" ones`
    : "this is not understood";
}

class FilterParser {
  readonly #source: string;
  #token: Token = { kind: "end", text: "", at: 0 };

  constructor(source: string) {
    this.#source = source;
    this.#advance();
  }

  parse(): Filter {
    const filter = this.#junction("or", false, 0);
    if (this.#token.kind !== "end") throw this.#expected('"and", "or" or the end');
    return filter;
  }

  #junction(word: "and" | "or", negated: boolean, depth: number): Filter {
    const parts: Filter[] = [];
    do parts.push(word === "or" ? this.#junction("and", negated, depth) : this.#term(negated, depth));
    while (this.#take(word));
    return parts.length === 1 ? parts[0] : { test: (word === "or") !== negated ? "or" : "and", parts };
  }

  #term(negated: boolean, depth: number): Filter {
    if (depth > MAX_DEPTH) throw this.#error(`the limit is ${MAX_DEPTH} levels of nesting`, this.#token.at);
    if (this.#take("not")) return this.#term(!negated, depth + 1);
    if (!this.#take("(")) return this.#test(negated);
    const inner = this.#junction("or", negated, depth + 1);
    this.#require(")");
    return inner;
  }

  #test(negated: boolean): Filter {
    const { at } = this.#token;
    const left = this.#operand();
    if (this.#token.kind === "symbol" && this.#token.text in OUTCOMES) {
      const outcomes = OUTCOMES[this.#advance().text] ^ (negated ? 7 : 0);
      const right = this.#operand(QUOTE_TEXT);
      if ("column" in left) return { test: "compare", subject: left, others: [right], outcomes };
      const mirrored = (outcomes & 2) | (outcomes >> 2) | ((outcomes & 1) << 2);
      if ("column" in right) return { test: "compare", subject: right, others: [left], outcomes: mirrored };
    }
    if (!("column" in left)) throw this.#error("expected a column, such as price or $2", at);
    if (this.#take("is")) {
      const isNot = this.#take("not");
      if (!this.#take("null")) this.#require("missing");
      return { test: "missing", subject: left, others: [], negated: negated !== isNot };
    }
    return this.#wordTest(left, negated !== this.#take("not"));
  }

  #wordTest(subject: Field, negated: boolean): Filter {
    if (this.#take("in")) {
      const others: Constant[] = [];
      this.#require("(");
      do others.push(this.#constant() ?? this.#fail("a number, or text in single quotes"));
      while (this.#take(","));
      this.#require(")");
      return { test: "in", subject, others, negated };
    }
    if (this.#take("between")) {
      const bound = (outcomes: number): Filter => ({
        test: "compare",
        subject,
        others: [this.#operand(QUOTE_TEXT)],
        outcomes: outcomes ^ (negated ? 7 : 0),
      });
      const lower = bound(OUTCOMES[">="]);
      this.#require("and");
      return { test: negated ? "or" : "and", parts: [lower, bound(OUTCOMES["<="])] };
    }
    const place = this.#take("contains")
      ? "anywhere"
      : this.#take("starts")
        ? "start"
        : this.#take("ends")
          ? "end"
          : undefined;
    if (!place) throw this.#notATest();
    if (place !== "anywhere") this.#require("with");
    return { test: "search", subject, others: [this.#operand(QUOTE_TEXT)], place, negated };
  }

  #notATest(): MillraceError {
    const { kind, text, at } = this.#token;
    if (/^(i?like|regexp|matches)$/i.test(text))
      return this.#error('there are no patterns: use "contains", "starts with" or "ends with"', at);
    if (text === "(") return this.#error("a filter has no functions; to test a statistic, pipe into a second agg", at);
    const advice = kind === "name" ? " (a name with spaces goes in double quotes)" : "";
    return this.#expected(
      `a comparison, "in", "between", "contains", "starts with", "ends with" or "is missing"${advice}`,
    );
  }

  #operand(advice?: string): Field | Constant {
    if (this.#token.kind !== "name" || KEYWORDS.test(this.#token.text)) {
      return this.#constant() ?? this.#fail("a column, a number, or text in single quotes");
    }
    const { text, kind } = takeSuffixes(this.#advance().text);
    return { column: { ...parseColumnName(text), advice }, kind };
  }

  #constant(): Constant | undefined {
    const { kind, text } = this.#token;
    if (kind !== "text" && kind !== "time" && kind !== "number" && !/^(true|false)$/.test(text)) return undefined;
    this.#advance();
    return { constant: kind === "text" ? text.slice(1, -1).replaceAll("''", "'") : text, isNumber: kind === "number" };
  }

  #take(word: string): boolean {
    if (this.#token.text.toLowerCase() !== word) return false;
    this.#advance();
    return true;
  }

  #require(word: string): void {
    if (!this.#take(word)) throw this.#expected(`"${word}"`);
  }

  /** Returns the token that it moves past. */
  #advance(): Token {
    const passed = this.#token;
    const start = passed.at + passed.text.length;
    TOKEN.lastIndex = start;
    const [kind, text] =
      Object.entries(TOKEN.exec(this.#source)?.groups ?? {}).find(([, found]) => found !== undefined) ?? [];
    if (text === undefined) {
      const at = this.#source.length - this.#source.slice(start).trimStart().length;
      throw this.#error(complaintAbout(this.#source[at]), at);
    }
    this.#token = {
      kind: /^(true|false)$/.test(text) ? "symbol" : (kind as Token["kind"]),
      text,
      at: TOKEN.lastIndex - text.length,
    };
    return passed;
  }

  #fail(wanted: string): never {
    throw this.#expected(wanted);
  }

  #expected(wanted: string): MillraceError {
    return this.#error(`expected ${wanted}`, this.#token.at);
  }

  #error(complaint: string, at: number): MillraceError {
    const spot = `${this.#source.slice(Math.max(at - 30, 0), at)}▶${this.#source.slice(at, at + 30)}`;
    return invalidOption(`--where, at character ${at + 1}: ${complaint}: ${spot}`);
  }
}
