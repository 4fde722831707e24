/** `instanceof Promise` would miss a library's promises, and those of another realm. */
export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof value === "object" && typeof (value as PromiseLike<unknown> | null)?.then === "function";
}
