// SQL's expressions, by recursive descent. No keyword is reserved: each counts only where a name could not stand.
import { MillraceError } from "../common/errors.js";
import { type Ast, childrenOf, errorAt, type Spot, type Whole } from "./ast.js";
import { findArgumentEnd, type Token, tokenAt, unquote, within } from "./lexer.js";

const MAX_NESTING = 100;
/** A chain such as `a + b + c` is as deep as it is long. */
const MAX_DEPTH = 1000;

const COMPARISONS: Record<string, string> = { "==": "=", "<>": "!=" };
/** From the loosest to the tightest. */
const ARITHMETIC_LEVELS = [["||"], ["+", "-"], ["*", "/", "//", "%"]];
/** The words that go on with an expression, and so show that the word before them was a name. */
const CONTINUATION = /^(and|or|not|is|in|between|i?like|contains|starts|ends|then|else|end|as)$/i;
const OPERANDS: Token["kind"][] = ["text", "time", "number", "quoted", "word"];
const NEVER_A_NAME = /^(and|or|not|in|is)$/i;

/** For what is often tried in place of a token. */
const ADVICE: [RegExp, string][] = [
  [/^['"]$/, "this quote is never closed"],
  [/^[&|!]$/, 'write "and", "or" or "not"'],
  [/^[`\u2018-\u201f]$/, `text goes in plain 'single' quotes, and a name in "double" ones`],
  [/^(regexp|matches|rlike|~)$/i, "write regexp_matches(COLUMN, 'pattern')"],
  [/^:$/, "a key may end in :num, :text or :time, and :desc"],
];

type Shape<Node = Ast> = Node extends Ast ? Omit<Node, keyof Spot | "depth"> : never;

/** It ends the parse at once, where other errors may only mean that some text is a column's name. */
class LimitError extends Error {}

export function parseExpression(spot: Spot): Ast {
  const { parsed } = parseWhole(spot);
  if (parsed instanceof Error) throw parsed;
  return parsed;
}

export function parseWhole(spot: Spot): Whole {
  try {
    const parsed = attempt(() => new Parser(spot).parse());
    return { ...spot, kind: "whole", parsed, depth: parsed instanceof Error ? 0 : parsed.depth };
  } catch (error) {
    throw error instanceof LimitError ? error.cause : error;
  }
}

function attempt(parse: () => Ast): Ast | MillraceError {
  try {
    return parse();
  } catch (error) {
    if (error instanceof MillraceError) return error;
    throw error;
  }
}

class Parser {
  readonly #spot: Spot;
  #token: Token;
  /** The end of the last token that was taken. */
  #end: number;
  #nesting = 0;

  constructor(spot: Spot) {
    this.#spot = spot;
    this.#end = spot.start;
    this.#token = tokenAt(spot, spot.start);
  }

  parse(): Ast {
    const ast = this.#expression();
    if (this.#token.kind !== "end") throw this.#unexpected("an operator or the end", ast);
    return ast;
  }

  #expression(): Ast {
    return this.#nested(() => this.#junction("or"));
  }

  #nested(parse: () => Ast): Ast {
    if (this.#nesting > MAX_NESTING) throw this.#pastLimit(`${MAX_NESTING} levels of nesting`);
    this.#nesting++;
    try {
      return parse();
    } finally {
      this.#nesting--;
    }
  }

  #junction(name: "and" | "or"): Ast {
    const { start } = this.#token;
    const args: Ast[] = [];
    do args.push(name === "or" ? this.#junction("and") : this.#negation());
    while (this.#take(name));
    return args.length === 1 ? args[0] : this.#operator(start, name, args);
  }

  #negation(): Ast {
    const { start } = this.#token;
    if (this.#take("not")) return this.#operator(start, "not", [this.#nested(() => this.#negation())]);
    let ast = this.#arithmetic(0);
    for (let test = this.#test(start, ast); test; test = this.#test(start, ast)) ast = test;
    return ast;
  }

  #test(start: number, subject: Ast): Ast | undefined {
    const { kind, text } = this.#token;
    if (kind === "symbol" && /^[<>=!]/.test(text)) {
      this.#advance();
      return this.#operator(start, COMPARISONS[text] ?? text, [subject, this.#arithmetic(0)]);
    }
    const isNullTest = this.#take("is");
    const isNegated = this.#take("not");
    if (isNullTest && !this.#take("missing")) this.#require("null");
    const test = isNullTest ? this.#operator(start, "is null", [subject]) : this.#wordTest(start, subject);
    if (!isNegated) return test;
    if (test) return this.#operator(start, "not", [test]);
    throw this.#unexpected('"in", "between", "like", "ilike", "contains", "starts with" or "ends with"');
  }

  #wordTest(start: number, subject: Ast): Ast | undefined {
    const word = this.#token.text.toLowerCase();
    if (!/^(in|between|i?like|contains|starts|ends)$/.test(word)) return undefined;
    this.#advance();
    if (word === "in") return this.#operator(start, word, [subject, ...this.#members()]);
    const hasWith = word === "starts" || word === "ends";
    if (hasWith) this.#require("with");
    const args = [subject, this.#arithmetic(0)];
    if (word === "between") this.#require("and");
    if (word === "between" || (word.endsWith("like") && this.#take("escape"))) args.push(this.#arithmetic(0));
    return this.#operator(start, hasWith ? `${word} with` : word, args);
  }

  #members(): Ast[] {
    if (/^\$\D/.test(this.#token.text)) return [this.#primary()];
    const members: Ast[] = [];
    this.#require("(");
    do members.push(this.#expression());
    while (this.#take(","));
    this.#require(")");
    return members;
  }

  #arithmetic(level: number): Ast {
    if (level === ARITHMETIC_LEVELS.length) return this.#signed();
    const { start } = this.#token;
    let ast = this.#arithmetic(level + 1);
    while (ARITHMETIC_LEVELS[level].includes(this.#token.text)) {
      const { text } = this.#advance();
      ast = this.#operator(start, text, [ast, this.#arithmetic(level + 1)]);
    }
    return ast;
  }

  #signed(): Ast {
    const { start, text: sign } = this.#token;
    if (!this.#take("-") && !this.#take("+")) return this.#suffixed();
    const operand = this.#nested(() => this.#signed());
    if (operand.kind !== "number" || /^[-+]/.test(operand.digits))
      return this.#operator(start, `sign ${sign}`, [operand]);
    return this.#node(start, { kind: "number", digits: sign + operand.digits });
  }

  #suffixed(): Ast {
    const { start } = this.#token;
    for (let ast = this.#primary(); ; ) {
      if (this.#take("::")) ast = this.#cast(start, "cast", ast);
      else if (this.#token.kind !== "hint") return ast;
      else ast = this.#operator(start, "hint", [ast], this.#advance().text.slice(1).toLowerCase());
    }
  }

  /** Reads a type, with its numbers as in `decimal(10, 2)`, and for the long form the closing parenthesis. */
  #cast(start: number, name: string, value: Ast, isLongForm = false): Ast {
    if (this.#token.kind !== "word") throw this.#unexpected("a type, such as integer, decimal, text or date");
    const type = this.#advance().text.toLowerCase();
    const args = [value, ...(this.#token.text === "(" ? this.#members() : [])];
    if (isLongForm) this.#require(")");
    return this.#operator(start, name, args, type);
  }

  #primary(): Ast {
    const { kind, text, start } = this.#token;
    if (this.#take("(")) {
      const inner = this.#expression();
      if (!this.#take(")")) throw this.#unexpected('an operator or ")"', inner);
      return inner;
    }
    if (!OPERANDS.includes(kind) || NEVER_A_NAME.test(text))
      throw this.#unexpected("a column, a number, or text in single quotes");
    this.#advance();
    if (kind === "number") return this.#node(start, { kind, digits: text });
    if (kind === "text" || kind === "time")
      return this.#node(start, { kind: "text", value: kind === "text" ? unquote(text) : text });
    if (kind === "quoted") return this.#node(start, { kind: "name", name: unquote(text), isQuoted: true });
    return (
      this.#construct(start, text.toLowerCase()) ?? this.#node(start, { kind: "name", name: text, isQuoted: false })
    );
  }

  /** What a word begins, unless it is a name. */
  #construct(start: number, word: string): Ast | undefined {
    const { kind, text } = this.#token;
    const isOperandNext = text === "(" || (OPERANDS.includes(kind) && !CONTINUATION.test(text));
    if (!isOperandNext) return undefined;
    if (word === "case") return this.#case(start);
    if (word === "interval") return this.#interval(start);
    if (/^(date|timestamp(tz)?)$/.test(word) && kind === "text")
      return this.#operator(start, "cast", [this.#primary()], word);
    if (!this.#take("(")) return undefined;
    if (word !== "cast" && word !== "try_cast") return this.#call(start, word);
    const value = this.#expression();
    this.#require("as");
    return this.#cast(start, word, value, true);
  }

  /** Its arguments are pairs of a condition and a value, and then any value for the other rows. */
  #case(start: number): Ast {
    const subject = this.#token.text.toLowerCase() === "when" ? undefined : this.#expression();
    const args: Ast[] = [];
    this.#require("when");
    do {
      const test = this.#expression();
      args.push(subject ? this.#operator(test.start, "=", [subject, test]) : test);
      this.#require("then");
      args.push(this.#expression());
    } while (this.#take("when"));
    if (this.#take("else")) args.push(this.#expression());
    this.#require("end");
    return this.#operator(start, "case", args);
  }

  #interval(start: number): Ast {
    const count = this.#nested(() => this.#primary());
    const hasUnit =
      this.#token.kind === "word" && !CONTINUATION.test(this.#token.text) && !/^when$/i.test(this.#token.text);
    return this.#operator(start, "interval", [count], hasUnit ? this.#advance().text.toLowerCase() : undefined);
  }

  #call(start: number, name: string): Ast {
    const args: Whole[] = [];
    const isDistinct =
      /^distinct\s+[^\s)]/i.test(this.#spot.source.slice(this.#token.start, this.#spot.end)) && this.#take("distinct");
    if (name === "count") this.#take("*");
    if (this.#token.text !== ")") {
      do args.push(this.#argument());
      while (this.#take(","));
    }
    this.#require(")");
    let filter: Ast | undefined;
    if (this.#take("filter")) {
      this.#require("(");
      this.#take("where");
      filter = this.#expression();
      this.#require(")");
    }
    return this.#node(start, { kind: "call", name, args, isDistinct, filter });
  }

  #argument(): Whole {
    const from = this.#end;
    const parsed = attempt(() => {
      const ast = this.#expression();
      if (this.#token.text !== "," && this.#token.text !== ")") throw this.#unexpected('an operator, "," or ")"', ast);
      return ast;
    });
    if (parsed instanceof Error) {
      const end = findArgumentEnd(this.#spot, from);
      if (end === undefined) throw parsed;
      [this.#end, this.#token] = [end, tokenAt(this.#spot, end)];
    }
    const spot = within({ ...this.#spot, start: from }, 0, this.#end - from);
    return { ...spot, kind: "whole", parsed, depth: parsed instanceof Error ? 0 : parsed.depth };
  }

  #operator(start: number, name: string, args: Ast[], word?: string): Ast {
    return this.#node(start, { kind: "operator", name, args, word });
  }

  #node(start: number, shape: Shape): Ast {
    const ast = { ...this.#spot, ...shape, start, end: this.#end, depth: 0 };
    ast.depth = 1 + childrenOf(ast).reduce((most, child) => Math.max(most, child.depth), 0);
    if (ast.depth > MAX_DEPTH) throw this.#pastLimit(`${MAX_DEPTH} operators in a row`);
    return ast;
  }

  #take(word: string): boolean {
    if (this.#token.text.toLowerCase() !== word) return false;
    this.#advance();
    return true;
  }

  #require(word: string): void {
    if (!this.#take(word)) throw this.#unexpected(`"${word}"`);
  }

  /** Returns the token that it moves past. */
  #advance(): Token {
    const passed = this.#token;
    this.#end = passed.end;
    this.#token = tokenAt(this.#spot, passed.end);
    return passed;
  }

  #unexpected(wanted: string, before?: Ast): MillraceError {
    const { kind, text, start } = this.#token;
    const known = ADVICE.find(([pattern]) => pattern.test(text));
    if (known) return errorAt({ ...this.#spot, start }, known[1]);
    const isName = kind === "word" || kind === "quoted";
    const advice =
      !isName || !before
        ? ""
        : before.kind === "call"
          ? '; a result needs "as" before its name'
          : " (a name with spaces goes in double quotes)";
    return errorAt({ ...this.#spot, start }, `expected ${wanted}${advice}`);
  }

  #pastLimit(limit: string): LimitError {
    return new LimitError(limit, {
      cause: errorAt({ ...this.#spot, start: this.#token.start }, `the limit is ${limit}`),
    });
  }
}
