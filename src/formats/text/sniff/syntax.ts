import { MillraceError } from "../../../common/errors.js";
import type { InputFormat } from "../../options.js";

const FORMATS_BY_NAME: [RegExp, InputFormat][] = [
  [/\.csv$/, "csv"],
  [/\.(tsv|tab)$/, "tsv"],
  [/\.(jsonl|ndjson|json)$/, "jsonl"],
  [/\.log(\.\d+)?$/, "lines"],
];
// A log time with its milliseconds after a comma, which would pass for a delimiter.
const LOG_TIME = /^[^\n,]*\d\d:\d\d:\d\d,\d{3}[ \]]/;
const INDENTED_OBJECT = /^\s*\{\r?\n\s*"/;

export function formatOfName(name: string): InputFormat | undefined {
  const plain = name.toLowerCase().replace(/\.gz$/, "");
  return FORMATS_BY_NAME.find(([pattern]) => pattern.test(plain))?.[1];
}

/** Undefined when only a search for a delimiter can tell. `text` is the start of the input. */
export function findFormat(name: string, text: string, given: InputFormat | undefined): InputFormat | undefined {
  const byName = formatOfName(name);
  const mayBeJson = given === "jsonl" || (given === undefined && byName !== "csv" && byName !== "tsv");
  const isArray =
    (given ?? byName) === "jsonl" ? /^\s*\[/.test(text) : byName === undefined && /^\s*\[\s*(\{\s*"|[[\]])/.test(text);
  if (mayBeJson && (isArray || INDENTED_OBJECT.test(text))) {
    const [what, filter] = isArray ? ["a JSON array", "'.[]'"] : ["JSON spread over several lines", "."];
    const message = `${name} is ${what}, and millrace reads JSON Lines: convert it with jq -c ${filter}`;
    throw new MillraceError("UNSUPPORTED_INPUT", message, { position: { file: name } });
  }
  if (given) return given;
  if (mayBeJson && /^\s*\{\s*["}]/.test(text)) return "jsonl";
  return byName ?? (LOG_TIME.test(text) ? "lines" : undefined);
}
