import { readFileSync } from "node:fs";
import type { List } from "./abi.js";
import { Calendar } from "./calendar.js";
import { deriveMoment } from "./exact-moments.js";
import type { KernelExports } from "./exports.js";
import { PatternRunner } from "./patterns.js";
import { Assembler, type Program } from "./program.js";

/** An address in the kernel's memory, of bytes or of an object. */
export type Address = number;

/** The functions of kernel/host.ts that move runs, which the jobs that have runs supply. */
export interface RunHooks {
  beginRun(bytes: number): void;
  writeRun(bytes: Buffer): void;
  endRun(index: Buffer, longestBytes: number): void;
  readRun(input: number, target: Buffer): number;
}

const INITIAL_PAGES = 16;
/** A program with very many vectors gets shorter batches, so that they hold about this many values together. */
const MOST_BATCH_VALUES = 2 ** 20;
const FEWEST_BATCH_ROWS = 8;

let compiled: WebAssembly.Module | undefined;
/** WebAssembly memory never shrinks, and is freed only by a collection. So the next kernel on this thread takes it over. */
let spareMemory: WeakRef<WebAssembly.Memory> | undefined;

/** One instance of the kernel: the state of one pipeline on one thread. */
export class Kernel {
  readonly call: KernelExports;
  readonly program: Program;
  readonly hooks = {} as RunHooks;
  readonly #memory = spareMemory?.deref() ?? new WebAssembly.Memory({ initial: INITIAL_PAGES });
  #bytes = Buffer.alloc(0);
  readonly #scratch: Address;

  constructor(program: Program = new Assembler().toProgram()) {
    spareMemory = undefined;
    compiled ??= new WebAssembly.Module(readFileSync(new URL("./kernel.wasm", import.meta.url)));
    this.program = program;
    const imports = { env: { memory: this.#memory }, host: this.#hostFunctions() };
    this.call = new WebAssembly.Instance(compiled, imports).exports as unknown as KernelExports;
    const batchRows = Math.max(Math.floor(MOST_BATCH_VALUES / (program.vectorCount + 1)), FEWEST_BATCH_ROWS);
    this.call.configure(process.arch === "x64", program.timezone === "UTC", batchRows);
    this.#scratch = this.call.newBuffer(256);
    this.load(program.code);
  }

  /** Adds instructions to its program. */
  load(code: Uint8Array): void {
    if (code.length > 0) this.call.loadProgram(...this.put(code));
  }

  /** All of its memory. Like any view of it, this is valid only until the next call into the kernel. */
  get bytes(): Buffer {
    if (this.#bytes.length === 0) this.#bytes = Buffer.from(this.#memory.buffer);
    return this.#bytes;
  }

  view(start: Address, length: number): Buffer {
    return this.bytes.subarray(start >>> 0, (start >>> 0) + length);
  }

  /** Copies a value in, where it stays until the next `put`. Returns its address and length. */
  put(value: string | Uint8Array): [Address, number] {
    const isText = typeof value === "string";
    const start = this.call.reserve(this.#scratch, isText ? value.length * 3 : value.length) >>> 0;
    if (isText) return [start, this.bytes.write(value, start, value.length * 3)];
    this.bytes.set(value, start);
    return [start, value.length];
  }

  /** Empties one of the kernel's lists, and returns a view of what it held. */
  take(list: List): Buffer {
    return this.view(this.call.listStart(list), this.call.takeLength(list));
  }

  takeNumbers(list: List): Float64Array {
    const { buffer, byteOffset, length } = this.take(list);
    return new Float64Array(buffer, byteOffset, length / 8);
  }

  /** The kernel must not be used after this. */
  release(): void {
    spareMemory = new WeakRef(this.#memory);
  }

  #hostFunctions(): WebAssembly.ModuleImports {
    const { hooks } = this;
    const calendar = new Calendar(this.program.timezone);
    const patterns = new PatternRunner(this.program.patterns);
    const text = (start: Address, end: Address): string => this.view(start, end - start).toString();
    const printAscii = (value: string, target: Address): number => {
      const { bytes } = this;
      for (let index = 0; index < value.length; index++) bytes[(target >>> 0) + index] = value.charCodeAt(index);
      return value.length;
    };
    return {
      beginRun: (bytes: number) => hooks.beginRun(bytes),
      writeRun: (start: Address, length: number) => hooks.writeRun(this.view(start, length)),
      endRun: (index: Address, length: number, longestBytes: number) =>
        hooks.endRun(this.view(index, length), longestBytes),
      readRun: (input: number, target: Address, capacity: number) => hooks.readRun(input, this.view(target, capacity)),
      printComposed: (start: Address, length: number, target: Address) =>
        this.view(target, length * 3).write(text(start, start + length).normalize()),
      printDouble: (value: number, target: Address) => printAscii(String(value), target),
      parseDouble: (start: Address, length: number) => Number(text(start, start + length)),
      printMoment: (statistic: number, count: number, sum: Address, squares: Address, end: Address, target: Address) =>
        printAscii(deriveMoment(statistic, count, text(sum, squares), text(squares, end)), target),
      askCalendar: (question: number, argument: number) => calendar.answer(question, argument),
      applyPattern: (pattern: number, texts: Address, length: number, lengths: Address, count: number) =>
        patterns.apply(pattern, this.view(texts, length), new Uint32Array(this.#memory.buffer, lengths >>> 0, count)),
      takePatternTexts: (target: Address) => patterns.takeTexts(this.bytes, target >>> 0),
    };
  }
}
