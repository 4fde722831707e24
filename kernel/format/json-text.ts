// The scalars of JSON. Each skip returns the address after the value, or 0 where the text is not JSON. The text is
// always followed by a line end, which no value may hold, so nothing here needs to know where the record ends.
import {
  BACKSLASH,
  CR,
  isDigit,
  LETTER_E,
  LETTER_U,
  LF,
  lowerCase,
  MINUS,
  PLUS,
  POINT,
  QUOTE,
  SLASH,
  SPACE,
  TAB,
  ZERO,
} from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { findByte, firstSetLane, trailingZeros } from "../memory/bytes";
import { isSurrogate, pushCodePoint } from "../memory/utf8";

const TRUE_BYTES: u32 = 0x65757274;
const NULL_BYTES: u32 = 0x6c6c756e;
const FALS_BYTES: u32 = 0x736c6166;
const NOT_HEX: u32 = 0x10000;

/** Skips a number, `true`, `false` or `null`. */
export function skipBareValue(at: usize): usize {
  const word = load<u32>(at);
  if (<u8>word <= ZERO + 9) return inline.always(skipNumber(at, <u8>word));
  if (word === TRUE_BYTES || word === NULL_BYTES) return at + 4;
  return word === FALS_BYTES && load<u8>(at, 4) === LETTER_E ? at + 5 : 0;
}

/** `at` is the opening quote. */
export function skipString(at: usize): usize {
  at++;
  while (true) {
    const plainLength = inline.always(firstSetLane(findStringStops(at)));
    // Adding a constant lets the next load start before this one has been looked at.
    if (plainLength === 16) {
      at += 16;
      continue;
    }
    at += plainLength;
    const stop = load<u8>(at);
    if (stop === QUOTE) break;
    if (stop !== BACKSLASH) return 0;
    const escaped = load<u8>(at, 1);
    if (escaped === LETTER_U ? inline.always(readHex(at + 2)) === NOT_HEX : inline.always(unescaped(escaped)) === 0)
      return 0;
    at += 2;
  }
  return at + 1;
}

/** Which of the next 16 bytes do not stand for themselves in a string. */
export function findStringStops(at: usize): v128 {
  const bytes = v128.load(at);
  // Flipping one bit brings the quote down among the control characters, and lifts the space out.
  const isQuoteOrControl = i8x16.le_u(v128.xor(bytes, i8x16.splat(QUOTE ^ SPACE)), i8x16.splat(SPACE));
  return v128.or(isQuoteOrControl, i8x16.eq(bytes, i8x16.splat(BACKSLASH)));
}

export function skipNumber(at: usize, first: u8): usize {
  if (first === MINUS) first = load<u8>(++at);
  const whole = at;
  at = inline.always(skipDigits(at));
  if (at === 0 || (first === ZERO && at > whole + 1)) return 0;
  let next = load<u8>(at);
  if (next === POINT) {
    at = inline.always(skipDigits(at + 1));
    if (at === 0) return 0;
    next = load<u8>(at);
  }
  if (lowerCase(next) !== LETTER_E) return at;
  const sign = load<u8>(at, 1);
  return inline.always(skipDigits(at + 1 + usize(sign === MINUS || sign === PLUS)));
}

/** Takes at least one digit. */
function skipDigits(start: usize): usize {
  let at = start;
  while (true) {
    const values = load<u64>(at) ^ 0x3030303030303030;
    const others = ((values + 0x7676767676767676) | values) & 0x8080808080808080;
    at += <usize>(inline.always(trailingZeros(others)) >> 3);
    if (others !== 0) break;
  }
  return at === start ? 0 : at;
}

/** Replaces the contents of `out` by the text of a checked string, given without its quotes. */
export function unescapeJson(at: usize, end: usize, out: ByteList): void {
  out.clear();
  while (at < end) {
    const backslash = inline.always(findByte(at, end, BACKSLASH));
    out.pushBytes(at, backslash - at);
    if (backslash === end) return;
    at = backslash + 1;
    if (load<u8>(at) !== LETTER_U) {
      out.push<u8>(unescaped(load<u8>(at++)));
    } else {
      let codePoint = readHex(at + 1);
      at += 5;
      const hasPair = codePoint - 0xd800 < 0x400 && load<u8>(at) === BACKSLASH && load<u8>(at, 1) === LETTER_U;
      if (hasPair && readHex(at + 2) - 0xdc00 < 0x400) {
        codePoint = 0x10000 + ((codePoint - 0xd800) << 10) + (readHex(at + 2) - 0xdc00);
        at += 6;
      }
      pushCodePoint(out, isSurrogate(codePoint) ? 0xfffd : codePoint);
    }
  }
}

function unescaped(letter: u8): u8 {
  switch (<u32>letter) {
    case QUOTE:
    case BACKSLASH:
    case SLASH:
      return letter;
    case 0x62:
      return 0x08;
    case 0x66:
      return 0x0c;
    case 0x6e:
      return LF;
    case 0x72:
      return CR;
    case 0x74:
      return TAB;
    default:
      return 0;
  }
}

function readHex(at: usize): u32 {
  let value: u32 = 0;
  for (let index: usize = 0; index < 4; index++) {
    const byte = <u32>load<u8>(at + index);
    const letter = lowerCase(byte) - 0x61;
    if (!isDigit(byte) && letter >= 6) return NOT_HEX;
    value = (value << 4) | (isDigit(byte) ? byte - ZERO : letter + 10);
  }
  return value;
}

export function pushJsonString(out: ByteList, at: usize, length: usize): void {
  const end = at + length;
  out.push<u8>(QUOTE);
  while (at < end) {
    const bytes = v128.load(at);
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(QUOTE)), i8x16.eq(bytes, i8x16.splat(BACKSLASH)));
    const stops = i8x16.bitmask(v128.or(marks, i8x16.lt_u(bytes, i8x16.splat(SPACE))));
    const plain = min<usize>(ctz(stops | 0x10000), end - at);
    v128.store(out.reserve(16), bytes);
    out.end += plain;
    at += plain;
    if (plain < 16 && at < end) pushJsonEscape(out, load<u8>(at++));
  }
  out.push<u8>(QUOTE);
}

function pushJsonEscape(out: ByteList, byte: u8): void {
  out.push<u8>(BACKSLASH);
  if (byte >= SPACE) out.push<u8>(byte);
  else if (byte === LF) out.push<u8>(0x6e);
  else if (byte === CR) out.push<u8>(0x72);
  else if (byte === TAB) out.push<u8>(0x74);
  else {
    const low = byte & 15;
    out.push<u8>(0x75);
    out.pushRepeated(ZERO, 2);
    out.push<u8>(ZERO + (byte >> 4));
    out.push<u8>(low < 10 ? ZERO + low : 0x57 + low);
  }
}
