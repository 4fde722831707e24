import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { CLI } from "../support/cli.js";

const HANG_MS = 20_000;

export const failureOf = (promise) =>
  promise.then(
    (value) => ({ code: "no failure", value }),
    (error) => error,
  );

/** Starts the command. One that hangs is killed, and so ends with the signal SIGKILL. */
export function start(args, { nodeArgs = [], ...options } = {}) {
  const child = spawn(process.execPath, [...nodeArgs, CLI, ...args], {
    timeout: HANG_MS,
    killSignal: "SIGKILL",
    ...options,
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]).then(
    ([[status, signal], stdout, stderr]) => ({ status, signal, stdout, stderr }),
  );
  return { child, ended };
}
