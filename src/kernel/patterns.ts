// Regular expressions are JavaScript's, and so the one part of an expression that the kernel does not compute.
import { isAscii } from "node:buffer";
import type { Context, Script } from "node:vm";
import { MillraceError } from "../common/errors.js";
import { MAX_RECORD_BYTES, RegexJob } from "./abi.js";

/** On the main thread nothing else could stop a pattern that runs away. */
const MAIN_THREAD_LIMIT_MS = 2000;
const TOO_LONG = MAX_RECORD_BYTES + 1;

export interface Pattern {
  source: string;
  flags: string;
  job: RegexJob;
  /** The group to extract, by its number or name, or else the replacement. */
  argument: string | number;
}

/** Applies a program's patterns to batches of texts, as `applyPattern` in kernel/host.ts describes. */
export class PatternRunner {
  readonly #patterns: readonly Pattern[];
  readonly #regexes: RegExp[];
  #made: string | Buffer = "";
  #watchdog: { script: Script; context: Context } | undefined;

  constructor(patterns: readonly Pattern[]) {
    this.#patterns = patterns;
    this.#regexes = patterns.map(({ source, flags }) => new RegExp(source, flags));
  }

  apply(place: number, texts: Buffer, lengths: Uint32Array): number {
    if (!process.getBuiltinModule("node:worker_threads").isMainThread) return this.#apply(place, texts, lengths);
    const vm = process.getBuiltinModule("node:vm");
    this.#watchdog ??= { script: new vm.Script("apply()"), context: vm.createContext() };
    const { script, context } = this.#watchdog;
    context.apply = (): number => this.#apply(place, texts, lengths);
    try {
      return script.runInContext(context, { timeout: MAIN_THREAD_LIMIT_MS });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      const limit = `${MAIN_THREAD_LIMIT_MS / 1000} s for ${lengths.length} values`;
      throw new MillraceError(
        "LIMIT_EXCEEDED",
        `the pattern ${this.#regexes[place]} takes more than the limit of ${limit}`,
      );
    }
  }

  takeTexts(memory: Buffer, target: number): void {
    const made = this.#made;
    if (typeof made === "string") memory.write(made, target, made.length, "latin1");
    else memory.set(made, target);
    this.#made = "";
  }

  #apply(place: number, bytes: Buffer, lengths: Uint32Array): number {
    const { job, argument } = this.#patterns[place];
    const regex = this.#regexes[place];
    const isPlain = isAscii(bytes);
    const all = bytes.toString(isPlain ? "latin1" : "utf8");
    const made: string[] = [];
    for (let row = 0, start = 0; row < lengths.length; row++) {
      const text = all.slice(start, start + lengths[row]);
      start += text.length;
      if (job === RegexJob.Test) lengths[row] = regex.test(text) ? 1 : 0;
      else
        made.push(job === RegexJob.Extract ? extract(regex, text, argument) : replace(regex, text, argument as string));
    }
    return this.#keep(made, lengths, isPlain && Buffer.byteLength(String(argument)) === String(argument).length);
  }

  #keep(texts: string[], lengths: Uint32Array, areAscii: boolean): number {
    for (let row = 0; row < texts.length; row++) {
      lengths[row] = areAscii ? texts[row].length : Buffer.byteLength(texts[row]);
      if (lengths[row] >= TOO_LONG) texts[row] = "";
    }
    // Half of a surrogate pair must not meet the other half from the next row.
    this.#made = areAscii ? texts.join("") : Buffer.concat(texts.map((text) => Buffer.from(text)));
    return this.#made.length;
  }
}

function extract(regex: RegExp, text: string, group: string | number): string {
  const match = regex.exec(text);
  return (typeof group === "number" ? match?.[group] : match?.groups?.[group]) ?? "";
}

function replace(regex: RegExp, text: string, replacement: string): string {
  try {
    return text.replace(regex, replacement);
  } catch (error) {
    // The result is longer than any string.
    if (error instanceof RangeError) return " ".repeat(TOO_LONG);
    throw error;
  }
}
