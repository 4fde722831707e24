// The functions that take a regular expression. It is JavaScript's, with a few spellings from other engines.
import { messageOf } from "../../common/errors.js";
import { RegexJob, Storage } from "../../kernel/abi.js";
import { call } from "../../kernel/expression.js";
import type { Pattern } from "../../kernel/patterns.js";
import { toText } from "../convert.js";
import { literalText, type Typed, typed, type Value, valueError } from "../value.js";
import { toUnicodeMode } from "./pattern-syntax.js";

type Regex = Pick<Pattern, "source" | "flags">;

/** JavaScript's spellings for what is special in a replacement, other than `\1` to `\9`. */
const REPLACEMENTS: Record<string, string> = { "\\0": "$&", "\\\\": "\\", $: "$$" };

export function regexpMatches([value, pattern, options]: Value[]): Typed {
  return apply(value, { ...compile(pattern, options, "ims"), job: RegexJob.Test, argument: 0 });
}

export function regexpExtract([value, pattern, group, options]: Value[]): Typed {
  const regex = compile(pattern, options, "ims");
  const text = group ? literalText(group, "a group's number or name") : "0";
  const argument = /^\d+$/.test(text) ? Number(text) : text;
  // The empty alternative in front makes it match at once, and list its groups.
  const match = new RegExp(`|${regex.source}`, regex.flags).exec("") as RegExpExecArray;
  if (typeof argument === "number" ? argument >= match.length : !(argument in (match.groups ?? {})))
    throw valueError(group, `the pattern has no group ${text}`);
  return apply(value, { ...regex, job: RegexJob.Extract, argument });
}

export function regexpReplace([value, pattern, replacement, options]: Value[]): Typed {
  const argument = literalText(replacement, "a replacement").replace(
    /\\[\d\\]|\$/g,
    (found) => REPLACEMENTS[found] ?? `$0${found[1]}`,
  );
  return apply(value, { ...compile(pattern, options, "imsg"), job: RegexJob.Replace, argument });
}

function apply(value: Value, pattern: Pattern): Typed {
  const isTest = pattern.job === RegexJob.Test;
  const expression = call("regex", isTest ? Storage.Decimal : Storage.Text, [toText(value)]);
  return typed(isTest ? "boolean" : "text", { ...expression, pattern });
}

function compile(pattern: Value, options: Value | undefined, allowed: string): Regex {
  const letters = options ? literalText(options, "options") : "";
  if (options && [...letters].some((letter) => !allowed.includes(letter)))
    throw valueError(options, `expected some of the letters ${[...allowed].join(", ")}`);
  const [, leading = "", rest] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(
    literalText(pattern, "a pattern"),
  ) as RegExpExecArray;
  try {
    const { source, flags } = new RegExp(toUnicodeMode(rest), [...new Set(`${letters}${leading}u`)].join(""));
    return { source, flags };
  } catch (error) {
    throw valueError(pattern, `this is no regular expression: ${messageOf(error).replace(/^.*: /s, "").toLowerCase()}`);
  }
}
