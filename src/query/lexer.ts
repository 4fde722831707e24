import type { Spot } from "./ast.js";

export interface Token {
  kind: (typeof KINDS)[number];
  text: string;
  start: number;
  end: number;
}

const KINDS = ["text", "time", "number", "quoted", "word", "hint", "symbol", "other", "end"] as const;
/** One group for each kind. */
const TOKEN =
  /\s*(?:('[^']*(?:''[^']*)*')|(\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?)|((?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?(?![\p{L}\d_.]))|("[^"]*(?:""[^"]*)*")|([\p{L}\p{M}\d_$@.]+)|(:(?:num|text|time)\b)|([<>=!]=|<>|\|\||\/\/|::|[<>=(),+*/%-])|(\S)|($))/iuy;
/** Text that has none of the grammar's marks. An apostrophe within a word opens no text. */
const OPAQUE = /"[^"]*"|(?<![\p{L}\d])'[^']*'|[()]/gu;

/** The token at `from`, in the part of the source that ends where `spot` does. */
export function tokenAt(spot: Spot, from: number): Token {
  TOKEN.lastIndex = from;
  const match = TOKEN.exec(spot.source.slice(0, spot.end)) as RegExpExecArray;
  const group = match.findIndex((found, place) => place > 0 && found !== undefined);
  const end = TOKEN.lastIndex;
  return { kind: KINDS[group - 1], text: match[group], start: end - match[group].length, end };
}

export function unquote(text: string): string {
  return text.slice(1, -1).replaceAll(text[0] + text[0], text[0]);
}

/**
 * The text with all that is inside quotes or parentheses blanked out by `_`, so that a search finds only what stands
 * outside them. It needs no valid expression, since a column's name may be any text.
 */
export function outermost(text: string): string {
  let [result, depth] = ["", 0];
  const copyTo = (end: number, isOuter: boolean): void => {
    result += isOuter ? text.slice(result.length, end) : "_".repeat(end - result.length);
  };
  for (const { 0: found, index } of text.matchAll(OPAQUE)) {
    copyTo(index, depth === 0);
    if (found === ")" && depth > 0) depth--;
    copyTo(index + found.length, depth === 0 && found.length === 1);
    if (found === "(") depth++;
  }
  copyTo(text.length, depth === 0);
  return result;
}

/** Where the argument that starts at `from` ends, or undefined if its call is never closed. */
export function findArgumentEnd({ source, end }: Spot, from: number): number | undefined {
  const marks = new RegExp(`${OPAQUE.source}|,`, "gu");
  marks.lastIndex = from;
  for (let depth = 0, match = marks.exec(source); match && match.index < end; match = marks.exec(source)) {
    const [found] = match;
    if (depth === 0 && (found === "," || found === ")")) return match.index;
    depth += Number(found === "(") - Number(found === ")");
  }
  return undefined;
}

/** Narrows a spot to some of its text, without the spaces around that. The offsets count from its start. */
export function within(spot: Spot, from: number, to = spot.end - spot.start): Spot {
  const text = spot.source.slice(spot.start + from, spot.start + to);
  const start = spot.start + to - text.trimStart().length;
  return { option: spot.option, source: spot.source, start, end: start + text.trim().length };
}
