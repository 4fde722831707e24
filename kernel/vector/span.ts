// A span is a field's place: the address before its first byte, then the address after its last, as two u32 in a u64.
// Two neighbouring offsets of the scanner are therefore a span already.
import { CR, LF } from "../memory/ascii";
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

/** An empty cell and a null. Both read as the empty text. */
export const EMPTY_SPAN: u64 = ((<u64>EMPTY_ADDRESS) << 32) | (EMPTY_ADDRESS - 1);
export const NULL_SPAN: u64 = EMPTY_SPAN + 0x1_0000_0001;

export function isMissingSpan(span: u64): bool {
  return span === EMPTY_SPAN || span === NULL_SPAN;
}

/** Trims the CR of a CRLF from a span that reaches to a line end's offset. */
export function withoutCr(span: u64): u64 {
  const end = spanEnd(span);
  const isCrLf = u64(load<u16>(end - 1) === (((<u16>LF) << 8) | CR)) & u64(end > spanStart(span));
  return span - (isCrLf << 32);
}
