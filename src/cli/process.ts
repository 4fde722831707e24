// How a command meets its process: signals, a closed pipe and messages.
import { escapeControls } from "../common/escape-controls.js";

const EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGQUIT: 131, SIGTERM: 143 } as const;
/** How long the process may linger once its interrupted command has ended. */
const LINGER_MS = 200;

let interruption: keyof typeof EXIT_CODES | undefined;

/** Aborts on the first of these signals, so that the command can clean up; a second one ends the process at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of Object.keys(EXIT_CODES) as (keyof typeof EXIT_CODES)[]) {
    process.on(name, () => {
      if (controller.signal.aborted) dieOf(name);
      interruption = name;
      // A command that has already ended will not hear of it.
      if (process.exitCode !== undefined) endSoon();
      controller.abort();
    });
  }
  return controller.signal;
}

export function signalExitCode(): number | undefined {
  return interruption && EXIT_CODES[interruption];
}

/** For a command that a signal has aborted. A read from a quiet pipe would keep its process alive. */
export function endSoon(): void {
  const signal = interruption;
  if (signal) setTimeout(() => dieOf(signal), LINGER_MS).unref();
}

/** An exit alone would wait for a thread that is in a system call. Exit handlers still remove temporary files. */
function dieOf(signal: NodeJS.Signals): void {
  process.removeAllListeners(signal).on("exit", () => process.kill(process.pid, signal));
  process.exit();
}

/** Node sets the stream up on first use, so a job that writes to a file never asks for it. */
export function standardOutput(): NodeJS.WriteStream {
  if (!process.stdout.listeners("error").includes(exitOnWriteError)) process.stdout.on("error", exitOnWriteError);
  return process.stdout;
}

/** On a closed pipe, a reader such as `head` has all that it wants. Exit handlers still remove temporary files. */
function exitOnWriteError(error: NodeJS.ErrnoException): void {
  if (error.code !== "EPIPE") report(`cannot write to standard output: ${error.message}`);
  process.exit(error.code === "EPIPE" ? 0 : 1);
}

/** `excerpt` is further lines that are safe to show. */
export function report(message: string, excerpt = ""): void {
  process.stderr.write(`millrace: ${escapeControls(message)}${excerpt}\n`);
}
