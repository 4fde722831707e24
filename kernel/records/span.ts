// A span is a field's place: the address before its first byte, then the address after its last, as two u32 in a u64.
// Two neighbouring marks of the scanner are therefore a span already.
import { EMPTY_ADDRESS } from "../memory/layout";

export function spanOf(start: usize, end: usize): u64 {
  return <u64>(<u32>start - 1) | ((<u64>end) << 32);
}

export function spanStart(span: u64): usize {
  return <usize>(<u32>span + 1);
}

export function spanEnd(span: u64): usize {
  return <usize>(span >> 32);
}

export function spanLength(span: u64): usize {
  return spanEnd(span) - spanStart(span);
}

export const EMPTY_SPAN: u64 = ((<u64>EMPTY_ADDRESS) << 32) | (EMPTY_ADDRESS - 1);
