import { readFileSync } from "node:fs";
import { Calendar } from "./calendar.js";
import type { Address, KernelExports, KernelHooks } from "./exports.js";

const INITIAL_PAGES = 16;

let compiled: WebAssembly.Module | undefined;
/** WebAssembly memory never shrinks, and is freed only by a collection. So the next kernel on this thread takes it over. */
let spareMemory: WeakRef<WebAssembly.Memory> | undefined;

/** One instance of the kernel: the state of one stage of one job, on one thread. */
export class Kernel {
  readonly call: KernelExports;
  readonly hooks = {} as KernelHooks;
  readonly #memory = spareMemory?.deref() ?? new WebAssembly.Memory({ initial: INITIAL_PAGES });
  #bytes = Buffer.alloc(0);
  readonly #scratch: Address;

  constructor(timezone = "UTC") {
    spareMemory = undefined;
    compiled ??= new WebAssembly.Module(readFileSync(new URL("./kernel.wasm", import.meta.url)));
    const host = this.#hostFunctions(new Calendar(timezone));
    this.call = new WebAssembly.Instance(compiled, { env: { memory: this.#memory }, host })
      .exports as unknown as KernelExports;
    this.call.hasFastBitmask.value = process.arch === "x64";
    this.call.hasTimezone.value = timezone !== "UTC";
    this.#scratch = this.call.newByteList(256);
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

  /** Empties one of the kernel's byte lists, and returns a view of what it held. */
  take(list: Address): Buffer {
    return this.view(this.call.listStart(list), this.call.takeLength(list));
  }

  /** The kernel must not be used after this. */
  release(): void {
    spareMemory = new WeakRef(this.#memory);
  }

  #hostFunctions(calendar: Calendar): WebAssembly.ModuleImports {
    const { hooks } = this;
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
      printMoment: (statistic: number, count: number, sum: Address, squares: Address, end: Address, target: Address) =>
        printAscii(hooks.deriveMoment(statistic, count, text(sum, squares), text(squares, end)), target),
      askCalendar: (question: number, argument: number) => calendar.answer(question, argument),
      printTime: (seconds: number, dateOnly: number, target: Address) =>
        printAscii(calendar.format(seconds, dateOnly !== 0), target),
    };
  }
}
