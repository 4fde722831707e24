import { SPACE } from "./ascii";
import { ByteList } from "./byte-list";
import { hasByteFrom } from "./bytes";

// As little-endian integers.
const NO_BREAK_SPACE = 0xa0c2;
const NARROW_NO_BREAK_SPACE = 0xaf80e2;

export function isUtf8(start: usize, length: usize): bool {
  if (!hasByteFrom(start, length, 0x80)) return true;
  const end = start + length;
  let at = start;
  while (at < end) {
    const lead = <u32>load<u8>(at++);
    if (lead < 0x80) continue;
    const trailing = clz(~lead << 24) - 1;
    if (trailing - 1 > 2 || at + trailing > end) return false;
    let codePoint = lead & (0x3f >> trailing);
    for (let index: u32 = 0; index < trailing; index++) {
      const byte = <u32>load<u8>(at++);
      if (!isContinuation(byte)) return false;
      codePoint = (codePoint << 6) | (byte & 0x3f);
    }
    if (trailingBytesOf(codePoint) !== trailing || isSurrogate(codePoint) || codePoint > 0x10ffff) return false;
  }
  return true;
}

export function isSurrogate(codePoint: u32): bool {
  return codePoint - 0xd800 < 0x800;
}

export function pushCodePoint(out: ByteList, codePoint: u32): void {
  const trailing = trailingBytesOf(codePoint);
  out.push<u8>(<u8>(trailing === 0 ? codePoint : (0xff80 >> trailing) | (codePoint >> (6 * trailing))));
  for (let left = trailing; left > 0; left--) out.push<u8>(<u8>(0x80 | ((codePoint >> (6 * (left - 1))) & 0x3f)));
}

function trailingBytesOf(codePoint: u32): u32 {
  return u32(codePoint >= 0x80) + u32(codePoint >= 0x800) + u32(codePoint >= 0x10000);
}

/** The length of a space at `at`, which may be a no-break one of either width; 0 if there is none. */
export function spaceLengthAt(at: usize): usize {
  const bytes = load<u32>(at);
  if (<u8>bytes === SPACE) return 1;
  if (<u16>bytes === NO_BREAK_SPACE) return 2;
  return (bytes & 0xffffff) === NARROW_NO_BREAK_SPACE ? 3 : 0;
}

export function isContinuation(byte: u32): bool {
  return (byte & 0xc0) === 0x80;
}

/** The address of the character after the one at `at`, in valid UTF-8. */
export function skipCharacter(at: usize): usize {
  return at + max<u32>(clz(~(<u32>load<u8>(at)) << 24), 1);
}

export function codePointAt(at: usize): u32 {
  const length = skipCharacter(at) - at;
  let codePoint = <u32>load<u8>(at) & (length === 1 ? 0x7f : 0x7f >> length);
  for (let index: usize = 1; index < length; index++) codePoint = (codePoint << 6) | (load<u8>(at + index) & 0x3f);
  return codePoint;
}

export function countCharacters(start: usize, length: usize): u32 {
  if (!hasByteFrom(start, length, 0x80)) return length;
  let count: u32 = 0;
  for (let at = start; at < start + length; at++) count += u32(!isContinuation(load<u8>(at)));
  return count;
}

export function utf16Length(start: usize, length: usize): u32 {
  if (!hasByteFrom(start, length, 0x80)) return length;
  let count = countCharacters(start, length);
  for (let at = start; at < start + length; at++) count += u32(load<u8>(at) >= 0xf0);
  return count;
}
