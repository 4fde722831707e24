import { invalidOption } from "./errors.js";

/** A misspelt option would otherwise be ignored: a wrong result, too much trimmed. `signal` is always known. */
export function checkOptions(options: object, known: readonly string[]): void {
  if (typeof options !== "object" || options === null) throw invalidOption("the options must be an object");
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (name === "signal") {
      if (!value?.addEventListener) throw invalidOption("signal takes an AbortSignal");
    } else if (!known.includes(name)) {
      throw invalidOption(`there is no option "${name}": the options are ${known.join(", ")} and signal`);
    }
  }
}
