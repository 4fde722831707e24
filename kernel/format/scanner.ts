import { ABSENT } from "../abi";
import { CR, isBlank, isLineEnd, LF, QUOTE } from "../memory/ascii";
import { bitWeights, gatherBits, hasFastBitmask, prefixParity, writePlaces } from "../memory/bit-masks";
import { ByteList } from "../memory/byte-list";
import { trailingZeros } from "../memory/bytes";
import { Dialect } from "../vector/dialect";

// Few enough bytes that an 8-bit lane can count their line ends.
const STRETCH_BYTES: usize = 2048;
const PADDING_BYTES: usize = 80;
const PADDING: u8 = 0x78;
const splatByte = memory.data(1);
const coveredBytes = memory.data(<i32>PADDING_BYTES);

/** Finds the delimiters and line ends that lie outside quotes, in a range that starts at a record's start. */
export class Scanner {
  start: usize = 0;
  /** Where the last complete record ends; a part of a record may follow. */
  end: usize = 0;
  /** u32 addresses: the byte before `start`, then the byte that ends each field. For CRLF, that is the LF. */
  offsets: ByteList = new ByteList(1 << 19);
  /** u32 addresses of text that follows a closing quote. */
  strayTexts: ByteList = new ByteList();
  recordCount: u32 = 0;
  /** The lines of the complete records, with those inside quotes. */
  lineCount: u32 = 0;
  sawCr: bool = false;

  /** All ones inside quotes. */
  private inside: u64 = 0;
  /** 1 when the last byte ended a field, or closed a quote. */
  private afterField: u64 = 0;
  private afterClose: u64 = 0;
  private recordStart: usize = 0;
  /** Whether the last stretch had a quote or a CR, or ended inside quotes; and how many offsets it had in 64 bytes. */
  private wasSpecial: bool = false;
  private usualCount: u32 = 0;

  constructor(readonly dialect: Dialect) {}

  scan(start: usize, limit: usize): void {
    // What a last CR means depends on the byte after it.
    if (limit > start && load<u8>(limit - 1) === CR) limit--;
    this.reset(start);
    memory.copy(coveredBytes, limit, PADDING_BYTES);
    memory.fill(limit, PADDING, PADDING_BYTES);
    const hasComments = this.dialect.comment !== ABSENT;
    const linesOnly = this.dialect.delimiter === LF && !this.dialect.quoting;
    let plain = !hasComments;
    for (let at = start; at < limit; at += STRETCH_BYTES) {
      const to = min(at + STRETCH_BYTES, limit);
      const offsetsBefore = this.offsets.length;
      this.offsets.reserve(STRETCH_BYTES << 2);
      if (!plain || !(linesOnly ? this.scanPlainLines(at, to) : this.scanPlain(at, to))) {
        if (hasComments || !this.scanQuoted(at, to)) this.scanCarefully(at, to);
        plain = !this.wasSpecial && !hasComments;
      }
      // A little over the average for 64 bytes.
      this.usualCount = 1 + <u32>(((this.offsets.length - offsetsBefore) * 18) / STRETCH_BYTES);
    }
    this.dropIncompleteRecord(limit);
    memory.copy(limit, coveredBytes, PADDING_BYTES);
  }

  /** The start of the first complete record that is longer than `bytes`, or 0. */
  findRecordOver(bytes: usize): usize {
    let recordStart = this.start;
    for (let offset = this.offsets.start + 4; offset < this.offsets.end; offset += 4) {
      const at = <usize>load<u32>(offset);
      if (!isLineEnd(load<u8>(at))) continue;
      if (at - recordStart > bytes) return recordStart;
      recordStart = at + 1;
    }
    return 0;
  }

  private reset(start: usize): void {
    this.start = this.recordStart = start;
    this.offsets.clear();
    this.offsets.push<u32>(<u32>start - 1);
    this.strayTexts.clear();
    this.recordCount = this.lineCount = 0;
    this.sawCr = false;
    this.inside = this.afterClose = 0;
    this.afterField = 1;
  }

  private scanPlain(from: usize, to: usize): bool {
    return hasFastBitmask
      ? inline.always(this.scanPlainWith(from, to, true, false))
      : inline.always(this.scanPlainWith(from, to, false, false));
  }

  private scanPlainLines(from: usize, to: usize): bool {
    return hasFastBitmask
      ? inline.always(this.scanPlainWith(from, to, true, true))
      : inline.always(this.scanPlainWith(from, to, false, true));
  }

  private scanQuoted(from: usize, to: usize): bool {
    return hasFastBitmask
      ? inline.always(this.scanQuotedWith(from, to, true, false))
      : inline.always(this.scanQuotedWith(from, to, false, false));
  }

  private scanCarefully(from: usize, to: usize): void {
    const useBitmask = hasFastBitmask;
    inline.always(this.scanQuotedWith(from, to, useBitmask, true));
  }

  /** Gives up, having changed nothing, on a stretch with a quote or a CR. */
  private scanPlainWith(from: usize, to: usize, useBitmask: bool, linesOnly: bool): bool {
    const lf = splatOnce(LF);
    const cr = splatOnce(CR);
    // Given the same vector twice, the compiler compares once.
    const delimiter = linesOnly ? lf : splatOnce(this.dialect.delimiter);
    const quote = linesOnly ? cr : splatOnce(this.dialect.quoting ? QUOTE : CR);
    const weights = bitWeights();
    const usualCount = this.usualCount;
    let special = i8x16.splat(0);
    let lineEnds = i8x16.splat(0);
    let out = this.offsets.end;
    let ends: u64 = 0;
    for (let at = from; at < to; at += 64) {
      const a = v128.load(at);
      const b = v128.load(at, 16);
      const c = v128.load(at, 32);
      const d = v128.load(at, 48);
      const front = v128.or(isEither(a, quote, cr), isEither(b, quote, cr));
      special = v128.or(special, v128.or(front, v128.or(isEither(c, quote, cr), isEither(d, quote, cr))));
      lineEnds = i8x16.sub(lineEnds, i8x16.add(i8x16.eq(a, lf), i8x16.eq(b, lf)));
      lineEnds = i8x16.sub(lineEnds, i8x16.add(i8x16.eq(c, lf), i8x16.eq(d, lf)));
      const endsA = isEither(a, delimiter, lf);
      const endsB = isEither(b, delimiter, lf);
      const endsC = isEither(c, delimiter, lf);
      const endsD = isEither(d, delimiter, lf);
      ends = inline.always(gatherBits(endsA, endsB, endsC, endsD, weights, useBitmask));
      out = inline.always(writePlaces(out, ends, at, usualCount));
    }
    if (v128.any_true(special)) return false;
    const lines = sumLanes(lineEnds);
    this.lineCount += lines;
    this.recordCount += lines;
    this.offsets.end = out;
    this.afterField = ends >> 63;
    return true;
  }

  /** Unless `careful`, gives up, having changed nothing, on a stretch with a quote that is not at a field's edge. */
  private scanQuotedWith(from: usize, to: usize, useBitmask: bool, careful: bool): bool {
    const delimiter = splatOnce(this.dialect.delimiter);
    const quote = splatOnce(this.dialect.quoting ? QUOTE : CR);
    const lf = i8x16.splat(LF);
    const cr = i8x16.splat(CR);
    const weights = bitWeights();
    const usualCount = this.usualCount;
    const bareCrMask: u64 = this.dialect.bareCrEndsLine ? u64.MAX_VALUE : 0;
    const commentMask: u64 = this.dialect.comment === ABSENT ? 0 : u64.MAX_VALUE;
    let out = this.offsets.end;
    let inside = this.inside;
    let afterField = this.afterField;
    let afterClose = this.afterClose;
    let lines: u64 = 0;
    let records: u64 = 0;
    let anySpecial: u64 = 0;
    let anyCr: u64 = 0;
    for (let at = from; at < to; at += 64) {
      const a = v128.load(at);
      const b = v128.load(at, 16);
      const c = v128.load(at, 32);
      const d = v128.load(at, 48);
      // Three masks tell four kinds of byte apart: a CR is both a boundary and special.
      const boundaryA = v128.or(isEither(a, delimiter, lf), i8x16.eq(a, cr));
      const boundaryB = v128.or(isEither(b, delimiter, lf), i8x16.eq(b, cr));
      const boundaryC = v128.or(isEither(c, delimiter, lf), i8x16.eq(c, cr));
      const boundaryD = v128.or(isEither(d, delimiter, lf), i8x16.eq(d, cr));
      const boundaries = inline.always(gatherBits(boundaryA, boundaryB, boundaryC, boundaryD, weights, useBitmask));
      const specialA = isEither(a, quote, cr);
      const specialB = isEither(b, quote, cr);
      const specialC = isEither(c, quote, cr);
      const specialD = isEither(d, quote, cr);
      const specials = inline.always(gatherBits(specialA, specialB, specialC, specialD, weights, useBitmask));
      const lfs = inline.always(
        gatherBits(i8x16.eq(a, lf), i8x16.eq(b, lf), i8x16.eq(c, lf), i8x16.eq(d, lf), weights, useBitmask),
      );
      const crs = boundaries & specials;
      const bareCrs = crs & bareCrMask & ~((lfs >> 1) | (u64(load<u8>(at, 64) === LF) << 63));
      const lineEnds = lfs | bareCrs;
      const ends = (boundaries ^ crs) | bareCrs;

      let quotes = specials ^ crs;
      let quoted = inline.always(prefixParity(quotes)) ^ inside;
      const mayOpen = ((ends | quotes) << 1) | afterField | afterClose;
      const strays = quotes & quoted & ~mayOpen;
      if (careful && strays | commentMask) {
        quotes = this.withoutStrayQuotes(at, quotes, lineEnds, inside !== 0, afterClose !== 0);
        quoted = inline.always(prefixParity(quotes)) ^ inside;
      }
      const closes = quotes & ~quoted;
      const textAfterClose = ((closes << 1) | afterClose) & ~(boundaries | quotes);
      if (!careful && strays | textAfterClose) return false;
      if (careful && textAfterClose) this.noteStrayTexts(at, textAfterClose);

      out = inline.always(writePlaces(out, ends & ~quoted, at, usualCount));
      lines += popcnt(lineEnds);
      records += popcnt(lineEnds & ~quoted);
      inside = <u64>(<i64>quoted >> 63);
      afterField = ends >> 63;
      afterClose = closes >> 63;
      anySpecial |= specials;
      anyCr |= crs;
    }
    this.offsets.end = out;
    this.inside = inside;
    this.afterField = afterField;
    this.afterClose = afterClose;
    this.lineCount += <u32>lines;
    this.recordCount += <u32>records;
    if (anyCr) this.sawCr = true;
    this.wasSpecial = (anySpecial | inside) !== 0;
    return true;
  }

  /** A quote in a bare field, as in `3" nail`, or in a comment, is ordinary text. */
  private withoutStrayQuotes(base: usize, quotes: u64, lineEnds: u64, inside: bool, afterClose: bool): u64 {
    let closedAt: usize = afterClose ? base - 1 : 0;
    for (let left = quotes | lineEnds; left !== 0; left &= left - 1) {
      const bit = left & -left;
      const at = base + <usize>trailingZeros(left);
      if (bit & lineEnds) {
        if (!inside) this.recordStart = at + 1;
      } else if (inside) {
        inside = false;
        closedAt = at;
      } else if (at === closedAt + 1 || this.startsField(at)) {
        inside = true;
      } else {
        quotes ^= bit;
      }
    }
    return quotes;
  }

  private startsField(at: usize): bool {
    if (<i32>load<u8>(this.recordStart) === this.dialect.comment) return false;
    for (; at > this.start; at--) {
      const before = load<u8>(at - 1);
      if (this.endsField(before)) return true;
      if (!isBlank(before)) return false;
    }
    return true;
  }

  private noteStrayTexts(base: usize, places: u64): void {
    for (; places !== 0; places &= places - 1) {
      let at = base + <usize>trailingZeros(places);
      while (isBlank(load<u8>(at)) && !this.endsField(load<u8>(at))) at++;
      if (!this.endsField(load<u8>(at))) this.strayTexts.push<u32>(<u32>at);
    }
  }

  @inline private endsField(byte: u8): bool {
    return byte === this.dialect.delimiter || isLineEnd(byte);
  }

  private dropIncompleteRecord(limit: usize): void {
    const offsets = this.offsets;
    while (offsets.length > 4 && !isLineEnd(load<u8>(load<u32>(offsets.end - 4)))) offsets.end -= 4;
    this.end = load<u32>(offsets.end - 4) + 1;
    while (this.strayTexts.length > 0 && load<u32>(this.strayTexts.end - 4) >= this.end) this.strayTexts.end -= 4;
    if (this.lineCount > this.recordCount) this.lineCount -= countLines(this.end, limit, this.dialect);
  }
}

export function countLines(start: usize, end: usize, dialect: Dialect): u32 {
  let lines: u32 = 0;
  for (let at = start; at < end; at++) {
    const byte = load<u8>(at);
    lines += u32(byte === LF || (byte === CR && dialect.bareCrEndsLine && load<u8>(at + 1) !== LF));
  }
  return lines;
}

/** Going through memory keeps V8 from building the vector anew in each turn of a loop. */
function splatOnce(byte: u8): v128 {
  store<u8>(splatByte, byte);
  return v128.load8_splat(splatByte);
}

function isEither(bytes: v128, one: v128, other: v128): v128 {
  return v128.or(i8x16.eq(bytes, one), i8x16.eq(bytes, other));
}

function sumLanes(bytes: v128): u32 {
  const sums = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(bytes));
  const halves = i64x2.extract_lane(sums, 0) + i64x2.extract_lane(sums, 1);
  return <u32>(halves + (halves >> 32));
}
