// The small syntax that --by, --select and --order-by share.
import { invalidOption } from "../common/errors.js";
import type { ValueKind } from "./kernel/exports.js";

const KINDS: Record<string, ValueKind> = { num: "number", text: "text", time: "time" };

/** Splits at commas outside double quotes and parentheses. */
export function splitList(list: string): string[] {
  const items = [""];
  let depth = 0;
  for (const [piece] of list.matchAll(/"[^"]*"|./gs)) {
    if (piece === "," && depth === 0) items.push("");
    else items[items.length - 1] += piece;
    if (piece === "(") depth++;
    if (piece === ")" && depth > 0) depth--;
  }
  return items.map((item) => item.trim());
}

/** One string may hold several items, as on the command line; each element of an array is one. */
export function itemsOf(value: string | readonly string[] | undefined, option: string): string[] {
  const items = typeof value === "string" ? splitList(value) : (value ?? []);
  if (!Array.isArray(items) || items.some((item) => typeof item !== "string" || item.trim() === "")) {
    throw invalidOption(`${option} takes a list of names, none of them empty`);
  }
  return items.map((item: string) => item.trim());
}

export interface Suffixed {
  text: string;
  kind: ValueKind | undefined;
  descending: boolean | undefined;
}

/** Takes `:num`, `:text` or `:time`, and `:asc` or `:desc`, off the end. */
export function takeSuffixes(typed: string): Suffixed {
  const suffixed: Suffixed = { text: typed.trim(), kind: undefined, descending: undefined };
  for (let taken = 0; taken < 2; taken++) {
    const [, text, suffix] = /^(.+):(num|text|time|asc|desc)$/is.exec(suffixed.text) ?? [];
    if (!suffix) break;
    const word = suffix.toLowerCase();
    suffixed.text = text.trim();
    if (word in KINDS) suffixed.kind = KINDS[word];
    else suffixed.descending = word === "desc";
  }
  return suffixed;
}
