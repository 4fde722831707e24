/** Pieces of text. None is a number, a time or a word for a missing value, so that text columns are always text. */
export const WORDS = [
  "Oslo",
  "oslo",
  "São Paulo",
  "Zürich",
  "ÉCOLE",
  "Київ",
  "東京",
  "📦",
  "gift",
  "a",
  "b",
  "ab",
  "x9",
];
const PUNCTUATION = [" ", " ", ", ", "-", "_", "%", "'", '"', "\\", "\n"];

const digits = (random, least, most) => random.list(least, most, () => random.below(10)).join("");

export function decimalText(random, wholeDigits, scale) {
  const fraction = digits(random, 0, scale);
  return `${random.oneIn(4) ? "-" : ""}${BigInt(digits(random, 1, wholeDigits))}${fraction && `.${fraction}`}`;
}

/** An instant in ISO form. Many are at the end of a month or a year, where calendars go wrong. */
export function instantText(random) {
  const day = random.oneIn(3) ? random.between(0, 1) : random.between(1, 31);
  const midnight = Date.UTC(random.pick([1999, 2000, 2024, 2025, 2026]), random.below(12), day);
  const clock = random.oneIn(8) ? 0 : random.below(86_400) * 1000 + (random.oneIn(4) ? random.below(1000) : 0);
  return new Date(midnight + clock).toISOString().replace(".000", "");
}

function spelledInstant(random) {
  const instant = instantText(random);
  return random.pick([instant, instant.replace("T", " ").replace("Z", ""), instant.replace("Z", "+05:30")]);
}

function phrase(random) {
  const edge = () => (random.oneIn(8) ? " " : "");
  const rest = random.list(0, 3, () => random.pick(PUNCTUATION) + random.pick(WORDS));
  return edge() + random.pick(WORDS) + rest.join("") + edge();
}

function numberColumn(name, wholeDigits, scale) {
  return { name, type: "decimal", wholeDigits, scale, make: (random) => decimalText(random, wholeDigits, scale) };
}

export const ID = numberColumn("id", 5, 0);
export const COLUMNS = [
  numberColumn("qty", 1, 0),
  numberColumn("price", 3, 2),
  numberColumn("rate", 1, 5),
  numberColumn("big", 20, 3),
  numberColumn("ship.days", 2, 0),
  { name: "city", type: "text", make: (random) => random.pick(WORDS) },
  { name: "note", type: "text", make: phrase },
  { name: "at", type: "time", make: spelledInstant },
  { name: "due", type: "time", make: (random) => instantText(random).slice(0, 10) },
];
export const ALL_COLUMNS = [ID, ...COLUMNS];

/** Records whose cells are text, or null where they are empty. */
export function randomRecords(random, count) {
  const emptyOneIn = COLUMNS.map(() => random.pick([3, 10, 1000]));
  return Array.from({ length: count }, (_, index) => {
    const cells = COLUMNS.map(({ name, make }, at) => [name, random.oneIn(emptyOneIn[at]) ? null : make(random)]);
    return { id: String(index + 1), ...Object.fromEntries(cells) };
  });
}

function csvOf(random, records) {
  const lineEnd = random.pick(["\n", "\r\n"]);
  const field = (cell) => (/[",\n]|^ | $/.test(cell) || random.oneIn(20) ? `"${cell.replaceAll('"', '""')}"` : cell);
  const lines = records.map((record) => ALL_COLUMNS.map(({ name }) => field(record[name] ?? "")));
  return [ALL_COLUMNS.map(({ name }) => name), ...lines].map((fields) => fields.join(",") + lineEnd).join("");
}

function jsonMember(random, { name, type }, cell) {
  let value = cell !== null && type === "decimal" ? cell : JSON.stringify(cell);
  if (random.oneIn(5)) value = value.replace(/[\u0080-\uffff]/g, (unit) => `\\u${hexOf(unit)}`);
  const [key, innerKey] = name.split(".");
  return innerKey ? `"${key}":{"${innerKey}":${value}}` : `"${key}":${value}`;
}

const hexOf = (unit) => unit.charCodeAt(0).toString(16).padStart(4, "0");

function jsonLinesOf(random, records) {
  const lineOf = (record) => {
    const present = ALL_COLUMNS.filter(({ name }) => record[name] !== null || random.oneIn(2));
    const members = present.map((column) => jsonMember(random, column, record[column.name]));
    return `{${(random.oneIn(10) ? members.reverse() : members).join(",")}}\n`;
  };
  return records.map(lineOf).join("");
}

export const WRITERS = { csv: csvOf, jsonl: jsonLinesOf };
