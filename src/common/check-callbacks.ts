import { invalidOption } from "./errors.js";

/** Refuses each named option that is given and is not a function. */
export function checkCallbacks<Options>(options: Options, names: readonly (keyof Options & string)[]): void {
  for (const name of names) {
    if (options[name] != null && typeof options[name] !== "function") throw invalidOption(`${name} takes a function`);
  }
}
