import { Storage } from "../../kernel/abi.js";
import { call, type Expression } from "../../kernel/expression.js";
import { toDecimal, toText } from "../convert.js";
import { search } from "../operators.js";
import { changeCase } from "../routines.js";
import { type Typed, textOf, typed } from "../value.js";
import type { FunctionEntry } from "./entry.js";
import { regexpExtract, regexpMatches, regexpReplace } from "./patterns.js";

/** Unicode's space separators. */
const SPACES = " \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000";

function text(routine: string, args: Expression[], settings?: number[]): Typed {
  return typed("text", call(routine, Storage.Text, args, settings));
}

export const TEXT_FUNCTIONS: FunctionEntry[] = [
  {
    signature: "lower(text)",
    help: "In lower case",
    bind: ([value]) => typed("text", changeCase(toText(value), false)),
  },
  {
    signature: "upper(text)",
    help: "In upper case",
    bind: ([value]) => typed("text", changeCase(toText(value), true)),
  },
  {
    signature: "trim(text, [characters])",
    help: "Without spaces, or any of the characters, at either end",
    bind: ([value, characters]) => text("trim", [toText(value), characters ? toText(characters) : textOf(SPACES)]),
  },
  {
    signature: "length(text)",
    help: "The number of characters",
    bind: ([value]) => typed("number", call("length", Storage.Decimal, [toText(value)])),
  },
  {
    signature: "substr(text, start, [length])",
    help: "The characters from `start`, which counts from 1, or below 0 from the end",
    bind: ([value, ...numbers]) => text("substr", [toText(value), ...numbers.map((number) => toDecimal(number))]),
  },
  {
    signature: "left(text, count)",
    help: "The first characters; with a count below 0, all but that many",
    bind: ([value, count]) => text("left", [toText(value), toDecimal(count)], [0]),
  },
  {
    signature: "right(text, count)",
    help: "The last characters; with a count below 0, all but that many",
    bind: ([value, count]) => text("left", [toText(value), toDecimal(count)], [1]),
  },
  {
    signature: "replace(text, old, new)",
    help: "With every `old` replaced",
    bind: (args) => text("replace", args.map(toText)),
  },
  {
    signature: "split_part(text, separator, place)",
    help: "The part at that place, which counts from 1, or below 0 from the end; `''` if there is none",
    bind: ([value, separator, place]) => text("split_part", [toText(value), toText(separator), toDecimal(place)]),
  },
  { signature: "contains(text, part)", help: "As `text contains part`", bind: (args) => search("contains", args) },
  {
    signature: "starts_with(text, part)",
    help: "As `text starts with part`",
    bind: (args) => search("starts_with", args),
  },
  { signature: "ends_with(text, part)", help: "As `text ends with part`", bind: (args) => search("ends_with", args) },
  {
    signature: "regexp_matches(text, pattern, [options])",
    help: "Whether the pattern matches anywhere in it",
    bind: regexpMatches,
  },
  {
    signature: "regexp_extract(text, pattern, [group], [options])",
    help: "The first match, or its group of that number or name; `''` if there is none",
    bind: regexpExtract,
  },
  {
    signature: "regexp_replace(text, pattern, replacement, [options])",
    help: "With the first match replaced, or every match with the option `'g'`",
    bind: regexpReplace,
  },
];
