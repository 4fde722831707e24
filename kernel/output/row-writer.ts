import {
  APOSTROPHE,
  AT_SIGN,
  BACKSLASH,
  COMMA,
  CR,
  EQUALS,
  isBlank,
  LF,
  MINUS,
  PLUS,
  POINT,
  QUOTE,
  SEMICOLON,
  SPACE,
  TAB,
  ZERO,
} from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { copyBytes, findByte, firstSetLane, headMask } from "../memory/bytes";
import { Parsed, parseNumber } from "../number/parse";

export enum Format {
  Csv,
  Tsv,
  Excel,
  Json,
}

const NULL_BYTES: u32 = 0x6c6c756e;

/** Writes cells as rows of text. The host gives the fixed text before each cell and after the last. */
export class RowWriter {
  out: ByteList = new ByteList(1 << 16);
  delimiter: u8 = COMMA;
  private readonly separators: ByteList[] = [];
  private index: i32 = 0;

  /** With `quoteNumbers`, JSON carries a number's exact text as a string. */
  constructor(
    private readonly format: Format,
    private readonly quoteNumbers: bool,
  ) {
    if (format === Format.Tsv) this.delimiter = TAB;
  }

  addSeparator(start: usize, length: usize): void {
    const separator = new ByteList(length);
    separator.pushBytes(start, length);
    this.separators.push(separator);
  }

  text(start: usize, length: usize): void {
    if (length - 1 < 16 && this.shortText(v128.load(start), length)) return;
    this.separate();
    if (this.format === Format.Json) pushJsonString(this.out, start, length);
    else this.delimited(start, length);
  }

  /** Writes 1 to 16 bytes of text if they need no quotes, escapes or guard in any format. Returns whether it did. */
  @inline shortText(bytes: v128, length: usize): bool {
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(this.delimiter)), i8x16.eq(bytes, i8x16.splat(BACKSLASH)));
    const isOdd = v128.or(marks, i8x16.le_u(bytes, i8x16.splat(QUOTE)));
    const format = this.format;
    if (firstSetLane(isOdd) < length || format === Format.Excel) return false;
    const quoteLength = usize(format === Format.Json);
    const at = this.beginCell(18);
    store<u8>(at, QUOTE);
    v128.store(at + quoteLength, bytes);
    store<u8>(at + quoteLength + length, QUOTE);
    this.out.end = at + length + (quoteLength << 1);
    return true;
  }

  number(start: usize, length: usize): void {
    if (this.quoteNumbers) this.text(start, length);
    else this.verbatim(start, length);
  }

  verbatim(start: usize, length: usize): void {
    const at = this.beginCell(length);
    copyBytes(at, start, length);
    this.out.end = at + length;
  }

  missing(): void {
    this.separate();
    if (this.format === Format.Json) this.out.push<u32>(NULL_BYTES);
    else this.delimited(0, 0);
  }

  endRow(): void {
    this.separate();
    this.index = 0;
  }

  private separate(): void {
    const at = this.beginCell(0);
    this.out.end = at;
  }

  /** Writes the next separator, and returns where the cell goes. The caller must set the end of `out`. */
  @inline private beginCell(cellBytes: usize): usize {
    const separator = this.separators[this.index++];
    const start = separator.start;
    const length = separator.end - start;
    const at = this.out.reserve(length + cellBytes);
    copyBytes(at, start, length);
    return at + length;
  }

  private delimited(start: usize, length: usize): void {
    const out = this.out;
    const end = start + length;
    const isGuarded = this.format === Format.Excel && looksLikeFormula(start, end);
    // An empty cell alone on its line would read back as a blank line.
    const isQuoted = length === 0 ? this.separators.length === 2 : this.needsQuotes(start, length);
    if (isQuoted) out.push<u8>(QUOTE);
    if (isGuarded) out.push<u8>(APOSTROPHE);
    if (!isQuoted) {
      out.pushBytes(start, length);
      return;
    }
    for (let quote = findByte(start, end, QUOTE); quote < end; quote = findByte(quote + 1, end, QUOTE)) {
      out.pushBytes(start, quote + 1 - start);
      start = quote;
    }
    out.pushBytes(start, end - start);
    out.push<u8>(QUOTE);
  }

  @inline private needsQuotes(start: usize, length: usize): bool {
    const delimiter = i8x16.splat(this.delimiter);
    // A spreadsheet may take a semicolon or a tab for the delimiter, and what follows it for a cell.
    const other = i8x16.splat(this.format === Format.Excel ? SEMICOLON : QUOTE);
    const tab = i8x16.splat(this.format === Format.Excel ? TAB : QUOTE);
    for (let done: usize = 0; done < length; done += 16) {
      const bytes = v128.load(start + done);
      const lineEnds = v128.or(i8x16.eq(bytes, i8x16.splat(LF)), i8x16.eq(bytes, i8x16.splat(CR)));
      const marks = v128.or(i8x16.eq(bytes, delimiter), i8x16.eq(bytes, i8x16.splat(QUOTE)));
      const found = v128.or(v128.or(lineEnds, marks), v128.or(i8x16.eq(bytes, other), i8x16.eq(bytes, tab)));
      if (v128.any_true(v128.and(found, headMask(min(length - done, 16))))) return true;
    }
    return isBlank(load<u8>(start)) || isBlank(load<u8>(start + length - 1));
  }
}

function looksLikeFormula(start: usize, end: usize): bool {
  let at = start;
  while (at < end && load<u8>(at) <= SPACE) at++;
  if (at === end) return false;
  const first = load<u8>(at);
  if (first === EQUALS || first === AT_SIGN) return true;
  return (first === PLUS || first === MINUS) && parseNumber(at, end, POINT, true) !== Parsed.Value;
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
