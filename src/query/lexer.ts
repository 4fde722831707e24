import type { Spot } from "./ast.js";

export interface Token {
  kind: keyof typeof SPELLINGS;
  text: string;
  start: number;
  end: number;
}

/** Past ASCII, all but spaces and curly quotes. Unicode's classes would take longer to compile than a small job to run. */
const LETTER = "[^\\s\\0-@[-`{-\\x7f\\u2018-\\u201f]";

const SPELLINGS = {
  text: "'[^']*(?:''[^']*)*'",
  time: String.raw`\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?`,
  number: String.raw`(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?(?!${LETTER}|[\d_.])`,
  quoted: '"[^"]*(?:""[^"]*)*"',
  word: String.raw`(?:${LETTER}|[\d_$@.])+`,
  hint: String.raw`:(?:num|text|time)\b`,
  symbol: String.raw`[<>=!]=|<>|\|\||//|::|[<>=(),+*/%-]`,
  other: String.raw`\S`,
  end: "$",
};
const KINDS = Object.keys(SPELLINGS) as Token["kind"][];
const TOKEN = new RegExp(`\\s*(?:(${Object.values(SPELLINGS).join(")|(")}))`, "iy");
/** Quoted text and parentheses. An apostrophe within a word opens no text. */
const OPAQUE = new RegExp(String.raw`"[^"]*"|(?<!${LETTER}|\d)'[^']*'|[()]`, "g");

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
  const marks = new RegExp(`${OPAQUE.source}|,`, "g");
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
