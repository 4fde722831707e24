import { printComposed } from "../host";
import { BACKSLASH, isBlank, LETTER_N, QUOTE, skipBlanks, spells } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { findByte, firstSetLane, hasByteFrom } from "../memory/bytes";
import { isUtf8 } from "../memory/utf8";
import { block, Column, Problem } from "./block";
import { dialect, Syntax } from "./dialect";
import { unescapeJson } from "./json-text";
import { spanEnd, spanLength, spanOf, spanStart } from "./span";

// UTF-8 for U+0300, below which all text is composed already.
const FIRST_COMBINING_LEAD: u8 = 0xcc;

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
  read(span: u64, keepSpaces: bool): void {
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

  /** Reads text that is compared with other text, so that two ways to write `é` are one unless `exact`. */
  readKey(span: u64, exact: bool): void {
    this.read(span, exact);
    if (exact || !hasByteFrom(this.start, this.length, FIRST_COMBINING_LEAD)) return;
    const target = this.composed.reserve(this.length * 3);
    this.set(target, target + printComposed(this.start, this.length, target));
  }

  /** Reads what should be a number or a time. Returns false when the value is missing. */
  readValue(span: u64): bool {
    this.read(span, false);
    this.trim();
    return !this.isMissing();
  }

  isMissing(): bool {
    const start = this.start;
    const end = this.end;
    switch (<u32>(end - start)) {
      case 0:
        return true;
      case 2:
        return spells(start, end, "na");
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

/** Rejects the row unless its field is UTF-8. */
export function acceptsUtf8(column: Column, row: u32): bool {
  const span = column.at(row);
  if (isUtf8(spanStart(span), spanLength(span))) return true;
  block.reject(row, Problem.NotUtf8, column);
  return false;
}

/** The span of the text that `Cell.readKey` gives, without its cost for most short fields. */
export function readKeyText(span: u64, exact: bool): u64 {
  if (isBare(spanStart(span), spanLength(span))) return span;
  cell.readKey(span, exact);
  return spanOf(cell.start, cell.end);
}

/** Whether a field is short and plainly its own text in any syntax: ASCII with no space or quote, and not JSON's null. */
export function isBare(start: usize, length: usize): bool {
  const text = v128.load(start);
  const isOdd = i8x16.le_s(text, i8x16.splat(QUOTE));
  return length <= 16 && firstSetLane(isOdd) >= length && !(length === 4 && i8x16.extract_lane_u(text, 0) === LETTER_N);
}
