import { abortError } from "./errors.js";

/** Settles as the value does, or rejects as soon as the signal aborts. */
export function untilAborted<Value>(value: Value | Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(abortError(signal as AbortSignal));
    if (signal?.aborted) onAbort();
    signal?.addEventListener("abort", onAbort);
    Promise.resolve(value)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener("abort", onAbort));
  });
}
