// The reader of JSON Lines against JSON.parse, on valid and on damaged lines.
import { rows } from "millrace";
import { expect, test } from "vitest";
import { scratchFile } from "../support/scratch.js";
import { randomOf, seeds } from "./random.js";

const KEYS = [
  "a",
  "b",
  "c",
  "",
  "é",
  "a_rather_long_key_1",
  "a_rather_long_key_2",
  'q"',
  "k".repeat(56),
  "k".repeat(70),
];
const SCALARS = ["0", "-12", "1.5e3", "0.25", "true", "false", "null", '""', '"x"', '"a\\"b\\\\"', '"\\u00e9,\\n"'];
const PATHS = ["a", "b.a", "b.c.0", "c.1.a", "é", "a_rather_long_key_2", "k".repeat(70)];
const DAMAGE = [...'{}[]",:\\ \t0-.eu', "\x01"];

function lineMaker({ below, pick }) {
  const space = () => (below(8) === 0 ? pick([" ", "\t", "  "]) : "");
  const key = () => JSON.stringify(pick(KEYS)).replace("a", below(12) === 0 ? "\\u0061" : "a");
  const list = (item) => Array.from({ length: below(5) }, () => space() + item() + space()).join(",");
  const object = (depth) => `{${list(() => `${key()}${space()}:${space()}${value(depth)}`)}}`;
  const value = (depth) =>
    depth > 3 || below(2) ? "@" : below(2) ? object(depth + 1) : `[${list(() => value(depth + 1))}]`;
  const scalar = () => (below(10) === 0 ? `"${"x".repeat(below(130))}"` : pick(SCALARS));
  return { shape: () => space() + object(0) + space(), fill: (shape) => shape.replaceAll("@", scalar) };
}

function parsed(line) {
  try {
    const record = JSON.parse(line);
    return record?.constructor === Object ? record : undefined;
  } catch {
    return undefined;
  }
}

const valueAt = (record, path) =>
  path.split(".").reduce((value, key) => (typeof value === "object" ? value?.[key] : undefined), record) ?? null;

test.each(seeds(6).flatMap((seed) => [3, 3000].map((shapeCount) => [seed, shapeCount])))(
  "seed %i, with %i shapes",
  async (seed, shapeCount) => {
    const random = randomOf(seed);
    const { shape, fill } = lineMaker(random);
    const shapes = Array.from({ length: shapeCount }, shape);
    const damaged = (line) => {
      const at = random.below(line.length);
      return line.slice(0, at) + random.pick(["", random.pick(DAMAGE)]) + line.slice(at + random.below(2));
    };
    const first = `{"a":1,"b":{"a":1,"c":[1]},"c":[1,{"a":1}],"é":1,"a_rather_long_key_2":1,"${PATHS.at(-1)}":1}`;
    const lines = Array.from({ length: 5000 }, (_, index) => {
      const line = index === 0 ? first : fill(random.pick(shapes));
      return index > 0 && random.below(shapeCount > 3 ? 4 : 30) === 0 ? damaged(line) : line;
    });
    const file = scratchFile(lines.join(seed % 2 ? "\n" : "\r\n"), "input.jsonl");
    const found = await rows(file, { select: PATHS, onError: "skip", chunkSize: "64K" });
    const records = lines.map(parsed).filter(Boolean);
    expect(records.length).toBeLessThan(lines.length);
    expect(found).toEqual(
      records.map((record) => Object.fromEntries(PATHS.map((path) => [path, valueAt(record, path)]))),
    );
  },
);
