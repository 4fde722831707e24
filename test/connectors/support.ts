import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { CLI } from "../support/cli.js";

export { range } from "../batch/support.js";

export const eventually = (read) => expect.poll(read, { timeout: 45_000, interval: 20 });
export const linesOf = (path) => readFileSync(path, "utf8").trimEnd().split("\n");

/** Runs `millrace ingest` in the background, since the servers and fakes of a test need its event loop. */
export function startIngest(...args) {
  const child = spawn(process.execPath, [CLI, "ingest", ...args]);
  const loader = { child, stderr: "" };
  child.stderr.on("data", (chunk) => {
    loader.stderr += chunk;
  });
  loader.exited = once(child, "close").then(([status]) => ({ status, stderr: loader.stderr }));
  loader.stop = (signal = "SIGTERM") => {
    child.kill(signal);
    return loader.exited;
  };
  onTestFinished(() => loader.stop("SIGKILL"));
  return loader;
}

export const runIngest = (...args) => startIngest(...args).exited;

/** Closes a source or sink when the test ends. */
export async function closing(opening) {
  const connector = await opening;
  onTestFinished(() => connector.close());
  return connector;
}
