// JSON is read in two passes. The first sets a bit for each byte at which a string may stop. The second is one loop over a
// record's members, which finds most strings' ends in one word of those bits.
import { ABSENT, MAX_JSON_DEPTH } from "../abi";
import { COLON, COMMA, CR, isBlank, lowerCase, OPEN_BRACE, QUOTE, SPACE } from "../memory/ascii";
import { bitWeights, gatherBits, hasFastBitmask } from "../memory/bit-masks";
import { ByteList } from "../memory/byte-list";
import { trailingZeros } from "../memory/bytes";
import { spanOf } from "../vector/span";
import { Column } from "../vector/vector";
import { JsonPath, keyBit } from "./json-path";
import { findStringStops, skipBareValue, skipString, unescapeJson } from "./json-text";

// Each closing bracket is two above its opening one.
const TO_CLOSING: u32 = 2;
const CLOSE_BRACE: u32 = OPEN_BRACE + TO_CLOSING;
const MOST_SCALARS = 2048;
const COMMA_QUOTE: u32 = 0x222c;
const COMMA_SPACE_QUOTE: u32 = 0x22202c;

/** An object or array that is open. */
@unmanaged
class Container {
  start: usize;
  path: JsonPath | null;
  closing: u32;
  /** For an array on the way to a column, the index of its next item. */
  nextIndex: i32;

  @inline open(start: usize, path: JsonPath | null, closing: u32): void {
    store<u64>(changetype<usize>(this), <u64>start | ((<u64>changetype<usize>(path)) << 32));
    store<u64>(changetype<usize>(this), closing, offsetof<Container>("closing"));
  }
}

/** A value that is no object or array, as `JsonShapes` learns it. */
@unmanaged
export class Scalar {
  start: usize;
  end: usize;
  column: Column | null;
}

const CONTAINER_BYTES = offsetof<Container>();
const containers = memory.data(<i32>CONTAINER_BYTES * MAX_JSON_DEPTH, 16);

/** Checks any JSON object, and sets the spans of the columns whose paths it meets, at one row. */
export class JsonParser {
  readonly root: JsonPath = new JsonPath(0, 0, ABSENT);
  /** Those of the last record that was parsed carefully, and whether they alone set its columns. */
  readonly scalars: ByteList = new ByteList();
  isReplayable: bool = true;
  tooDeep: bool = false;
  /** Where the last record stopped being JSON. */
  failedAt: usize = 0;
  private recordNumber: u64 = 0;
  /** A bit for each byte of the indexed range, set for quotes, backslashes and control characters. */
  private readonly stops: ByteList = new ByteList();
  /** Where the bits of address 0 would be. */
  private stopsOrigin: usize = 0;
  private readonly key: ByteList = new ByteList();

  /** Prepares for the records that lie in this range with their line ends. */
  index(start: usize, end: usize): void {
    start &= ~7;
    const out = this.stops.reserve(((end - start) >> 3) + 8);
    this.stopsOrigin = out - (start >> 3);
    if (hasFastBitmask) inline.always(markStops(start, end, out, true));
    else inline.always(markStops(start, end, out, false));
  }

  /** False does not mean that the record is wrong. */
  parseQuickly(start: usize, end: usize, row: u32): bool {
    return inline.always(this.parse(start, end, row, false));
  }

  /** Also notes `scalars`. */
  parseCarefully(start: usize, end: usize, row: u32): bool {
    this.scalars.clear();
    this.isReplayable = true;
    return inline.always(this.parse(start, end, row, true));
  }

  /** Unless `careful`, it gives up on a wanted key that is repeated, and on an escaped or long key that may be wanted. */
  private parse(start: usize, end: usize, row: u32, careful: bool): bool {
    const recordNumber = ++this.recordNumber;
    let at = inline.always(skipSpace(start, end));
    const stops = this.stopsOrigin;
    let byte = <u32>load<u8>(at);
    if (byte !== OPEN_BRACE) return this.fail(at);
    let top = changetype<Container>(containers - CONTAINER_BYTES);
    let path: JsonPath | null = this.root;
    let keyFilter: u64 = 0;
    let closing: u32 = 0;
    while (true) {
      // A value starts here, with `byte`.
      const valueStart = at;
      if (path && path.isRepeated(recordNumber)) {
        if (!careful) return false;
        path.clearBelow(row);
        this.isReplayable = false;
      }
      const opens = lowerCase(byte) === OPEN_BRACE;
      let following: u32 = 0;
      if (opens) {
        top = changetype<Container>(changetype<usize>(top) + CONTAINER_BYTES);
        if (changetype<usize>(top) === containers + CONTAINER_BYTES * MAX_JSON_DEPTH) return this.fail(at, true);
        closing = byte + TO_CLOSING;
        keyFilter = path ? path.keyFilter : 0;
        if (careful && path && path.column) this.isReplayable = false;
        top.open(at++, path, closing);
      } else {
        if (byte === QUOTE) {
          at = inline.always(nextStop(stops, at + 1)) + 1;
          following = load<u32>(at - 1);
          if (<u8>following !== QUOTE) {
            at = inline.always(skipString(valueStart));
            if (at === 0) return this.fail(valueStart);
            following = load<u32>(at - 1);
          }
          following >>= 8;
        } else {
          at = inline.always(skipBareValue(at));
          if (at === 0) return this.fail(valueStart);
          following = load<u32>(at);
        }
        if (path) path.setValue(row, spanOf(valueStart, at));
        if (careful) this.noteScalar(valueStart, at, path);
      }

      if (closing === CLOSE_BRACE && (following & 0xffff) === COMMA_QUOTE) at += 1;
      else if (closing === CLOSE_BRACE && (following & 0xffffff) === COMMA_SPACE_QUOTE) at += 2;
      else {
        let needsComma = !opens;
        let isClosable = true;
        for (byte = load<u8>(at); ; byte = load<u8>(++at)) {
          if (byte === closing && isClosable) {
            const closed = top.path;
            if (closed) closed.setValue(row, spanOf(top.start, at + 1));
            if (changetype<usize>(top) === containers) {
              at = inline.always(skipSpace(at + 1, end));
              if (at !== end) return this.fail(at);
              return true;
            }
            top = changetype<Container>(changetype<usize>(top) - CONTAINER_BYTES);
            const outer = top.path;
            keyFilter = outer ? outer.keyFilter : 0;
            closing = top.closing;
            needsComma = true;
          } else if (byte === COMMA && needsComma) needsComma = isClosable = false;
          else if (byte > SPACE || at >= end || !isSpace(byte)) break;
        }
        if (needsComma) return this.fail(at);
        if (closing !== CLOSE_BRACE) {
          path = keyFilter ? changetype<JsonPath>(top.path).findIndex(top.nextIndex++) : null;
          continue;
        }
        if (byte !== QUOTE) return this.fail(at);
      }

      // A key starts here. One load gives its last byte, its quote, the colon and the value's first byte.
      const key = at + 1;
      at = inline.always(nextStop(stops, key));
      let around = load<u32>(at - 1);
      path = null;
      if (<u8>(around >> 8) === QUOTE) {
        if (keyFilter & keyBit(at - key, around)) path = changetype<JsonPath>(top.path).findKey(key, at - key);
      } else {
        at = inline.always(skipString(key - 1)) - 1;
        if (at + 1 === 0) return this.fail(key - 1);
        if (keyFilter && !careful) return false;
        if (keyFilter && careful) path = this.findEscapedKey(changetype<JsonPath>(top.path), key, at);
        around = load<u32>(at - 1);
      }
      byte = around >> 24;
      if (<u8>(around >> 16) === COLON && byte > SPACE) at += 2;
      else {
        at = inline.always(skipSpace(at + 1, end));
        if (load<u8>(at) !== COLON) return this.fail(at);
        at = inline.always(skipSpace(at + 1, end));
        byte = load<u8>(at);
      }
    }
  }

  private noteScalar(start: usize, end: usize, path: JsonPath | null): void {
    if (this.scalars.length === MOST_SCALARS * offsetof<Scalar>()) this.isReplayable = false;
    if (!this.isReplayable) return;
    const scalar = changetype<Scalar>(this.scalars.reserve(offsetof<Scalar>()));
    this.scalars.end += offsetof<Scalar>();
    scalar.start = start;
    scalar.end = end;
    scalar.column = path ? path.column : null;
  }

  private findEscapedKey(parent: JsonPath, start: usize, end: usize): JsonPath | null {
    unescapeJson(start, end, this.key);
    return parent.findKey(this.key.start, this.key.length);
  }

  @inline private fail(at: usize, tooDeep: bool = false): bool {
    this.failedAt = at;
    this.tooDeep = tooDeep;
    return false;
  }
}

function isSpace(byte: u32): bool {
  return isBlank(byte) || byte === CR;
}

function skipSpace(at: usize, end: usize): usize {
  while (at < end && load<u8>(at) <= SPACE && isSpace(load<u8>(at))) at++;
  return at;
}

function markStops(at: usize, end: usize, out: usize, useBitmask: bool): void {
  const weights = bitWeights();
  for (; at < end; at += 64, out += 8) {
    const a = inline.always(findStringStops(at));
    const b = inline.always(findStringStops(at + 16));
    const c = inline.always(findStringStops(at + 32));
    const d = inline.always(findStringStops(at + 48));
    store<u64>(out, inline.always(gatherBits(a, b, c, d, weights, useBitmask)));
  }
}

/** The first stop from `at` on, or the byte 56 further, which is as far as one word is sure to show. */
function nextStop(stops: usize, at: usize): usize {
  const bits = load<u64>(stops + (at >> 3)) >> (at & 7);
  return at + <usize>inline.always(trailingZeros(bits | 0x0100_0000_0000_0000));
}
