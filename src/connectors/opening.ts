import { abortError, invalidOption, throwIfAborted } from "../common/errors.js";
import { redactUrl } from "../common/redact-url.js";

/** Parses a server's URL without ever putting its password into an error. */
export function parseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // An unescaped "/", "?" or "#" in a password would send the rest of it out as a host or a path.
  const strayAt = url && /@/.test(url.pathname + url.hash + [...url.searchParams.keys()].join());
  if (url && !strayAt && !/%(?![\da-f]{2})/i.test(text)) return url;
  throw invalidOption(`${redactUrl(text)} is not a valid URL; write / ? # % in a password as %2F %3F %23 %25`);
}

/** Waits for a step of connecting, which the clients cannot cancel, or for the signal. */
export async function unlessAborted<Result>(step: Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
  if (!signal) return step;
  let abort!: () => void;
  const aborted = new Promise<never>((_, reject) => {
    abort = () => reject(abortError(signal));
  });
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  try {
    const result = await Promise.race([step, aborted]);
    throwIfAborted(signal);
    return result;
  } finally {
    signal.removeEventListener("abort", abort);
  }
}

export function requireText(value: unknown, option: string): void {
  if (typeof value !== "string" || value === "") throw invalidOption(`${option} is required, as text`);
}
