import { type ErrorCode, type ErrorPosition, MillraceError } from "../common/errors.js";
import { escapeControls } from "../common/escape-controls.js";
import { redactMessage } from "../common/redact-url.js";

/** A stretch of one option's text. */
export interface Spot {
  option: string;
  source: string;
  start: number;
  end: number;
}

export type Ast = Spot & { depth: number } & (
    | { kind: "name"; name: string; isQuoted: boolean }
    | { kind: "number"; digits: string }
    | { kind: "text"; value: string }
    | { kind: "call"; name: string; args: Whole[]; isDistinct: boolean; filter: Ast | undefined }
    /** `word` is a cast's type, a hint's kind or an interval's unit. */
    | { kind: "operator"; name: string; args: Ast[]; word?: string }
    | { kind: "whole"; parsed: Ast | MillraceError }
  );

export type Call = Ast & { kind: "call" };
export type Operator = Ast & { kind: "operator" };
/** An item of a list, or an argument. It may be a column's name as it stands, so an error in it has to wait. */
export type Whole = Ast & { kind: "whole" };

const EXCERPT_CHARACTERS = 40;

export function textOf({ source, start, end }: Spot): string {
  return source.slice(start, end);
}

export function childrenOf(ast: Ast): Ast[] {
  if (ast.kind === "whole") return ast.parsed instanceof Error ? [] : [ast.parsed];
  if (ast.kind === "call") return ast.filter ? [...ast.args, ast.filter] : ast.args;
  return ast.kind === "operator" ? ast.args : [];
}

/** What a whole item or argument was parsed as, if it could be. */
export function unwrap(ast: Ast): Ast {
  return ast.kind === "whole" && !(ast.parsed instanceof Error) ? ast.parsed : ast;
}

/** An error whose message ends in two more lines: the expression, and a caret under the spot. */
export class ExpressionError extends MillraceError {
  readonly summary: string;
  readonly excerpt: string;

  constructor(code: ErrorCode, summary: string, spot: Spot, position?: ErrorPosition) {
    const excerpt = excerptOf(spot);
    super(code, summary + excerpt, { position });
    this.summary = redactMessage(summary);
    this.excerpt = excerpt;
  }
}

export function errorAt(spot: Spot, text: string): ExpressionError {
  // A part of an address would not be recognised as one.
  const summary = hasSecret(spot) ? ` is not understood: ${spot.source}` : `, at character ${spot.start + 1}: ${text}`;
  return new ExpressionError("INVALID_OPTION", spot.option + summary, spot);
}

export function hasSecret({ source }: Spot): boolean {
  return redactMessage(source) !== source;
}

function excerptOf(spot: Spot): string {
  const { source, start } = spot;
  if (hasSecret(spot)) return "";
  const from = Math.max(start - EXCERPT_CHARACTERS, 0);
  const to = start + EXCERPT_CHARACTERS;
  const before = escapeControls((from > 0 ? "…" : "") + source.slice(from, start));
  const after = escapeControls(source.slice(start, to) + (to < source.length ? "…" : ""));
  return `\n  ${before}${after}\n  ${" ".repeat([...before].length)}^`;
}
