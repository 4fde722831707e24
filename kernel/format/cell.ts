import { Syntax } from "../abi";
import { printComposed } from "../host";
import { BACKSLASH, isBlank, LETTER_N, QUOTE, skipBlanks, spells } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { findByte, firstSetLane } from "../memory/bytes";
import { isSurelyComposed } from "../memory/composition";
import { Dialect } from "../vector/dialect";
import { spanEnd, spanLength, spanOf, spanStart } from "../vector/span";
import { unescapeJson } from "./json-text";

/** The text that a field stands for. It is valid until the next read. */
export class Cell {
  start: usize = 0;
  end: usize = 0;
  private readonly unescaped: ByteList = new ByteList();
  private readonly composed: ByteList = new ByteList();

  @inline get length(): usize {
    return this.end - this.start;
  }

  @inline set(start: usize, end: usize): void {
    this.start = start;
    this.end = end;
  }

  /** Takes off quotes and escapes, and the spaces around an unquoted delimited field unless `keepSpaces`. */
  read(span: u64, dialect: Dialect, keepSpaces: bool): void {
    const start = spanStart(span);
    const end = spanEnd(span);
    this.set(start, end);
    if (start === end || dialect.syntax === Syntax.Lines) return;
    if (dialect.syntax === Syntax.JsonLines) {
      this.readJson();
      return;
    }
    this.trim();
    if (dialect.quoting && this.length >= 2 && load<u8>(this.start) === QUOTE) this.unquote();
    else if (keepSpaces) this.set(start, end);
  }

  /** For text that is compared with other text, so that two ways to write `é` are one. */
  compose(): void {
    if (isSurelyComposed(this.start, this.end)) return;
    const target = this.composed.reserve(this.length * 3);
    this.set(target, target + printComposed(this.start, this.length, target));
  }

  /** Reads what should be a number or a time. Returns false when the value is missing. */
  readValue(span: u64, dialect: Dialect): bool {
    this.read(span, dialect, false);
    this.trim();
    return !this.isMissing();
  }

  /** Whether the text is `\N`, as databases write null. */
  @inline static isNullMark(start: usize, end: usize): bool {
    return end - start === 2 && load<u16>(start) === 0x4e5c;
  }

  /** Whether the text stands for no value among numbers or times. */
  isMissing(): bool {
    const start = this.start;
    const end = this.end;
    switch (<u32>(end - start)) {
      case 0:
        return true;
      case 2:
        return spells(start, end, "na") || Cell.isNullMark(start, end);
      case 3:
        return spells(start, end, "n/a") || spells(start, end, "nan");
      case 4:
        return spells(start, end, "null") || spells(start, end, "#n/a");
      default:
        return false;
    }
  }

  @inline trim(): void {
    const start = skipBlanks(this.start, this.end);
    let end = this.end;
    while (end > start && isBlank(load<u8>(end - 1))) end--;
    this.set(start, end);
  }

  private unquote(): void {
    let at = this.start + 1;
    const end = this.end - 1;
    let quote = findByte(at, end, QUOTE);
    this.set(at, end);
    if (quote === end) return;
    const out = this.unescaped;
    out.clear();
    for (; quote < end; quote = findByte(at, end, QUOTE)) {
      out.pushBytes(at, quote + 1 - at);
      at = min(quote + 2, end);
    }
    out.pushBytes(at, end - at);
    this.set(out.start, out.end);
  }

  private readJson(): void {
    if (load<u8>(this.start) !== QUOTE) {
      if (spells(this.start, this.end, "null")) this.end = this.start;
      return;
    }
    this.set(this.start + 1, this.end - 1);
    if (findByte(this.start, this.end, BACKSLASH) === this.end) return;
    unescapeJson(this.start, this.end, this.unescaped);
    this.set(this.unescaped.start, this.unescaped.end);
  }
}

export const cell = new Cell();

/** The span of a field's text as a key, without the cost of `Cell.read` for most short fields. */
export function readKeyText(span: u64, dialect: Dialect, isExact: bool): u64 {
  if (isBare(spanStart(span), spanLength(span))) return span;
  cell.read(span, dialect, isExact);
  if (!isExact) cell.compose();
  return spanOf(cell.start, cell.end);
}

/** Whether a field is short and plainly its own text in any syntax: ASCII with no space or quote, and not JSON's null. */
export function isBare(start: usize, length: usize): bool {
  const text = v128.load(start);
  const isOdd = i8x16.le_s(text, i8x16.splat(QUOTE));
  return length <= 16 && firstSetLane(isOdd) >= length && !(length === 4 && i8x16.extract_lane_u(text, 0) === LETTER_N);
}
