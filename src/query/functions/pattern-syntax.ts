// Patterns run in JavaScript's Unicode mode, which counts whole characters but refuses much that other engines take.

const POSIX_CLASSES: Record<string, string> = {
  alnum: "0-9A-Za-z",
  alpha: "A-Za-z",
  ascii: "\\x00-\\x7f",
  blank: "\\t ",
  cntrl: "\\x00-\\x1f\\x7f",
  digit: "0-9",
  graph: "!-~",
  lower: "a-z",
  print: " -~",
  punct: "!-\\/:-@\\[-`\\{-~",
  space: "\\t-\\r ",
  upper: "A-Z",
  word: "\\w",
  xdigit: "0-9A-Fa-f",
};

const RESPELLED: Record<string, string> = {
  "(?P<": "(?<",
  "\\A": "(?<![^])",
  "\\z": "(?![^])",
  "{": "\\{",
  "}": "\\}",
  "]": "\\]",
};

const ESCAPE = String.raw`\\[pPu]\{[^}]*\}|\\[pP]\w|\\[^]`;
const POSIX_CLASS = String.raw`\[:\w+:\]`;
const CLASS = String.raw`\[(?:\\[^]|${POSIX_CLASS}|[^\]\\])*\]`;
const OUTER_TOKEN = new RegExp(String.raw`${ESCAPE}|${CLASS}|\{\d+(?:,\d*)?\}|[{}\]]|\(\?P<`, "gu");
const CLASS_TOKEN = new RegExp(String.raw`(?<=\\[dsw])-|-(?=\\[dsw])|${ESCAPE}|${POSIX_CLASS}`, "giu");

export function toUnicodeMode(pattern: string): string {
  return pattern.replace(OUTER_TOKEN, (token) =>
    token.startsWith("[")
      ? `[${token.slice(1).replace(CLASS_TOKEN, respellInClass)}`
      : (RESPELLED[token] ?? respellEscape(token)),
  );
}

function respellInClass(token: string): string {
  if (token === "-") return "\\-";
  return Object.hasOwn(POSIX_CLASSES, token.slice(2, -2)) && token.startsWith("[")
    ? POSIX_CLASSES[token.slice(2, -2)]
    : respellEscape(token);
}

function respellEscape(token: string): string {
  if (/^\\[pP]\w$/.test(token)) return `${token.slice(0, 2)}{${token[2]}}`;
  return /^\\[^0-9A-Za-z]$/u.test(token) ? `\\u{${(token.codePointAt(1) as number).toString(16)}}` : token;
}
