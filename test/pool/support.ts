import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { transformSync } from "esbuild";
import { createPool, taskAt } from "millrace";
import { afterAll, onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

// Workers load tasks as Node does, so the TypeScript is compiled first.
const folder = mkdtempSync(join(tmpdir(), "millrace-test-"));
export const TASKS = join(folder, "tasks.mjs");
const source = readFileSync(new URL("tasks.ts", import.meta.url), "utf8");
const entry = JSON.stringify(new URL("../../dist/index.js", import.meta.url));
writeFileSync(TASKS, transformSync(source.replace('"millrace"', entry), { loader: "ts" }).code);
afterAll(() => rmSync(folder, { recursive: true }));

export const task = (name) => taskAt(TASKS, name);
export const newFlags = () => new Int32Array(new SharedArrayBuffer(4096));
export const upTo = (count) => Array.from({ length: count }, (_, n) => n);
export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error("it did not fail")),
    (error) => error,
  );

export function testPool(options = { threads: 2 }) {
  const pool = createPool(options);
  onTestFinished(() => pool.destroy());
  return pool;
}

export function raise(flags, index) {
  Atomics.store(flags, index, 1);
  Atomics.notify(flags, index);
}

export async function collect(values, into = []) {
  for await (const value of values) into.push(value);
  return into;
}

/** An endless source that tells how far it was read, and whether it was closed. */
export function endless(make = (n) => n) {
  const source = {
    drawn: 0,
    closed: false,
    *[Symbol.iterator]() {
      try {
        for (;;) yield make(source.drawn++);
      } finally {
        source.closed = true;
      }
    },
  };
  return source;
}

/** Passes jobs on to a pool, and notes their parts. */
export function spyOn(pool) {
  const parts = [];
  const transfer = (part) => {
    parts.push(part);
    return [];
  };
  const { concurrency, inProcess } = pool;
  return { parts, concurrency, inProcess, execute: (job) => pool.execute({ ...job, transfer }) };
}
