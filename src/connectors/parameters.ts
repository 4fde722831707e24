import { invalidOption } from "../common/errors.js";

/** The parameters of an address. Each is taken by name, so that a misspelt one is left over. */
export class Parameters {
  constructor(private readonly values: URLSearchParams) {}

  text(name: string): string | undefined {
    const value = this.#take(name);
    if (value === "") throw invalidOption(`the parameter "${name}" needs a value`);
    return value;
  }

  flag(name: string): boolean {
    const value = this.#take(name) ?? "false";
    if (!["", "true", "false"].includes(value)) throw invalidOption(`${name} takes true or false, not "${value}"`);
    return value !== "false";
  }

  choice(name: string, choices: readonly string[]): string | undefined {
    const value = this.text(name);
    if (value === undefined || choices.includes(value)) return value;
    throw invalidOption(`${name} takes one of ${choices.join(", ")}, not "${value}"`);
  }

  wholeNumber(name: string, most: number): number | undefined {
    const value = this.text(name);
    if (value === undefined) return undefined;
    if (/^\d+$/.test(value) && Number(value) <= most) return Number(value);
    throw invalidOption(`${name} takes a whole number up to ${most}, not "${value}"`);
  }

  refuseTheRest(advice?: string): void {
    const [name] = this.values.keys();
    if (name !== undefined) throw invalidOption(`unknown parameter "${name}"${advice ? `; ${advice}` : ""}`);
  }

  #take(name: string): string | undefined {
    const values = this.values.getAll(name);
    if (values.length > 1) throw invalidOption(`the parameter "${name}" is given more than once`);
    this.values.delete(name);
    return values[0];
  }
}
