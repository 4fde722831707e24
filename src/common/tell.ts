import { isThenable } from "./is-thenable.js";

/** Calls a user's listener, whose failure must not leave the work half done: it becomes a process warning. */
export function tell<Values extends unknown[]>(
  listener: ((...values: Values) => unknown) | undefined,
  ...values: Values
): void {
  try {
    const returned = listener?.(...values);
    if (isThenable(returned)) returned.then(undefined, warn);
  } catch (error) {
    warn(error);
  }
}

function warn(error: unknown): void {
  process.emitWarning(error instanceof Error ? error : String(error));
}
