import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { mergeFiles, sortFiles } from "millrace";
import { collector } from "../aggregate/support.js";
import { scratchFolder } from "../support/scratch.js";

export { failureOf, poolOf } from "../aggregate/support.js";

/** Writes each content under its name, and returns the paths. */
export function files(contents) {
  const folder = scratchFolder();
  return Object.entries(contents).map(([name, content]) => {
    writeFileSync(join(folder, name), content);
    return join(folder, name);
  });
}

async function textOf(call, inputs, options) {
  const { output, text } = collector();
  await call(Array.isArray(inputs) ? inputs : files(inputs), { ...options, output });
  return text();
}

export const sorted = (inputs, options = {}) => textOf(sortFiles, inputs, options);
export const merged = (inputs, options = {}) => textOf(mergeFiles, inputs, options);
export const lines = (items) => items.map((item) => `${item}\n`).join("");

/** Whole numbers below a bound. */
export function seeded(seed) {
  let state = seed * 7919 + 1;
  return (bound) => {
    state = (state * 48271) % 2147483647;
    return state % bound;
  };
}
