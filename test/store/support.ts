import { spawn } from "node:child_process";
import { join } from "node:path";
import { openStore } from "millrace/store";
import { onTestFinished } from "vitest";
import { collect } from "../rocksdb/support.js";
import { scratchFolder } from "../support/scratch.js";

export function storePath() {
  return join(scratchFolder(), "events");
}

/** A store that is closed when the test ends. */
export async function open(path = storePath(), options = {}) {
  const store = await openStore(path, { sync: false, ...options });
  onTestFinished(() => store.close().catch(() => {}));
  return store;
}

export async function idsOf(events) {
  return (await collect(events)).map(({ id }) => id);
}

export async function textsOf(events) {
  return (await collect(events)).map(({ data }) => data.toString());
}

/** Whole numbers below a limit, the same for the same seed. */
export function seededRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  return (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  };
}

/** The command line that runs a module's source with `openStore` in scope. Its arguments start at `process.argv[1]`. */
export function nodeCommand(source, ...args) {
  const prelude = 'import { writeSync } from "node:fs"; import { openStore } from "millrace/store";';
  return [process.execPath, "--input-type=module", "-e", `${prelude}\n${source}`, ...args];
}

/** Starts a process that is killed when the test ends, and gathers what it prints. */
export function start([command, ...args]) {
  const child = spawn(command, args);
  onTestFinished(() => child.kill("SIGKILL"));
  const started = { child, stdout: "", stderr: "", ended: new Promise((resolve) => child.on("close", resolve)) };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      started[name] += text;
    });
  }
  return started;
}
