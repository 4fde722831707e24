import { readSync } from "node:fs";

export const LF = 0x0a;
export const CR = 0x0d;

/** Like `target.set`, which goes a byte or a word at a time when either side is shared; `fill` does not. */
export function copyInto(target: Uint8Array, offset: number, source: Uint8Array): void {
  if (source.length > 0) Buffer.from(target.buffer, target.byteOffset + offset, source.length).fill(source);
}

export function readFully(descriptor: number, target: Uint8Array, position: number): void {
  for (let done = 0; done < target.length; ) {
    const length = readSync(descriptor, target, done, target.length - done, position + done);
    if (length === 0) throw new Error("it got shorter while it was being read");
    done += length;
  }
}
