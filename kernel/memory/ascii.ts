export const TAB: u8 = 0x09;
export const LF: u8 = 0x0a;
export const CR: u8 = 0x0d;
export const ESCAPE: u8 = 0x1b;
export const SPACE: u8 = 0x20;
export const QUOTE: u8 = 0x22;
export const HASH: u8 = 0x23;
export const PERCENT: u8 = 0x25;
export const APOSTROPHE: u8 = 0x27;
export const PLUS: u8 = 0x2b;
export const COMMA: u8 = 0x2c;
export const MINUS: u8 = 0x2d;
export const POINT: u8 = 0x2e;
export const SLASH: u8 = 0x2f;
export const ZERO: u8 = 0x30;
export const COLON: u8 = 0x3a;
export const SEMICOLON: u8 = 0x3b;
export const LESS_THAN: u8 = 0x3c;
export const EQUALS: u8 = 0x3d;
export const GREATER_THAN: u8 = 0x3e;
export const AT_SIGN: u8 = 0x40;
export const OPEN_BRACKET: u8 = 0x5b;
export const BACKSLASH: u8 = 0x5c;
export const CLOSE_BRACKET: u8 = 0x5d;
export const UNDERSCORE: u8 = 0x5f;
export const LETTER_E: u8 = 0x65;
export const LETTER_M: u8 = 0x6d;
export const LETTER_N: u8 = 0x6e;
export const LETTER_T: u8 = 0x74;
export const LETTER_U: u8 = 0x75;
export const LETTER_Z: u8 = 0x7a;
export const OPEN_BRACE: u8 = 0x7b;

export function isDigit(byte: u32): bool {
  return byte - ZERO < 10;
}

export function isBlank(byte: u32): bool {
  return byte === SPACE || byte === TAB;
}

export function isLineEnd(byte: u32): bool {
  return byte === LF || byte === CR;
}

export function isCapital(byte: u32): bool {
  return byte - 0x41 < 26;
}

export function lowerCase(letter: u32): u32 {
  return letter | 0x20;
}

export function isLetter(byte: u32): bool {
  return lowerCase(byte) - 0x61 < 26;
}

export function skipBlanks(at: usize, end: usize): usize {
  while (at < end && isBlank(load<u8>(at))) at++;
  return at;
}

/** Whether the bytes at `at` spell `word`, which is in lower case, in either case. */
export function spells(at: usize, end: usize, word: string): bool {
  if (end - at < <usize>word.length) return false;
  for (let index = 0; index < word.length; index++) {
    const byte = <u32>load<u8>(at + index);
    if ((isLetter(byte) ? lowerCase(byte) : byte) !== <u32>word.charCodeAt(index)) return false;
  }
  return true;
}
