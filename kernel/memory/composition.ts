import { hasByteFrom } from "./bytes";
import { codePointAt } from "./utf8";

// UTF-8 for U+0300, below which all text is composed already.
const FIRST_COMBINING_LEAD: u8 = 0xcc;

/**
 * The starts and ends of common ranges that NFC neither changes nor joins to the character before: Greek and Cyrillic,
 * punctuation, symbols, kana, Chinese, Hangul syllables, wide forms and emoji.
 */
const STABLE_RANGES: StaticArray<u32> = [
  0x388, 0x483, 0x2010, 0x2028, 0x20a0, 0x20c0, 0x2190, 0x2329, 0x2500, 0x2adc, 0x3001, 0x302a, 0x3041, 0x3099, 0x30a0,
  0x3100, 0x4e00, 0xa000, 0xac00, 0xd7a4, 0xfe00, 0xfe10, 0xff00, 0xfff0, 0x1f000, 0x1fb00,
];

/** False only means that the host must be asked. */
export function isSurelyComposed(start: usize, end: usize): bool {
  if (!hasByteFrom(start, end - start, FIRST_COMBINING_LEAD)) return true;
  for (let at = start; at < end; at++) {
    if (load<u8>(at) < FIRST_COMBINING_LEAD) continue;
    const codePoint = codePointAt(at);
    let passed = 0;
    while (passed < STABLE_RANGES.length && STABLE_RANGES[passed] <= codePoint) passed++;
    if ((passed & 1) === 0) return false;
  }
  return true;
}
