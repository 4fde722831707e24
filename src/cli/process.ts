// How a command meets its process: signals, a closed pipe and messages.
import { escapeControls } from "../common/escape-controls.js";

const EXIT_CODES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const;

let exitCode: number | undefined;

/** Aborts on the first SIGINT, SIGTERM or SIGHUP, so that the command can clean up; a second one exits at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  for (const [name, code] of Object.entries(EXIT_CODES)) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(code);
      exitCode = code;
      controller.abort();
    });
  }
  return controller.signal;
}

export function signalExitCode(): number | undefined {
  return exitCode;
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

export function report(message: string): void {
  process.stderr.write(`millrace: ${escapeControls(message)}\n`);
}
