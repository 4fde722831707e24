import { existsSync } from "node:fs";
import { Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { createPool, writeAggregate } from "millrace";
import { afterAll } from "vitest";
import { scratchFile } from "../support/scratch.js";

/** Other people's files, which are not part of the project. Tests of them are skipped without the folder. */
export const DATA = process.env.MILLRACE_TEST_DATA;
export const hasData = DATA !== undefined && existsSync(DATA);
export const EXAMPLES = fileURLToPath(new URL("../../examples", import.meta.url));

const pools = new Map();
afterAll(() => Promise.all([...pools.values()].map((pool) => pool.close())));

/** Threads that stay up between jobs, so that a test can run thousands. */
export function poolOf(threads) {
  if (!pools.has(threads)) pools.set(threads, createPool({ threads }));
  return pools.get(threads);
}

export function collector() {
  const pieces = [];
  const output = new Writable({ write: (bytes, _, done) => done(void pieces.push(bytes)) });
  return { output, text: () => Buffer.concat(pieces).toString() };
}

/** The result as text, by default CSV. */
export async function aggText(inputs, options = {}) {
  const { output, text } = collector();
  await writeAggregate(inputs, { ...options, output });
  return text();
}

/** The result's rows, without the header, for an input given as its content. */
export async function aggOf(content, options = {}, name = "input.csv") {
  const text = await aggText(scratchFile(content, name), options);
  return text.slice(text.indexOf("\n") + 1);
}

export async function failureOf(promise) {
  const error = await promise.then(
    (result) => new Error(`expected a failure, got ${JSON.stringify(result)}`),
    (thrown) => thrown,
  );
  if (error.name !== "MillraceError") throw error;
  return error;
}
