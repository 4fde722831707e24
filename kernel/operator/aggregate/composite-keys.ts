// Several raw keys as one: each is a length, in one byte or as LONG and a u32, and then its bytes.
import { ByteList } from "../../memory/byte-list";
import { copyBytes } from "../../memory/bytes";
import { BATCH_ROWS } from "../../vector/row-list";
import { spanLength, spanOf, spanStart } from "../../vector/span";
import { Vector } from "../../vector/vector";

const LONG: usize = 255;

export class CompositeKeys {
  private readonly bytes: ByteList = new ByteList(BATCH_ROWS << 7);
  readonly parts: Vector[] = [];

  /** `combined` is where it puts the keys. */
  constructor(private readonly combined: Vector) {}

  /** A lone part is its own key. */
  combine(rowCount: u32): Vector {
    const parts = this.parts;
    const partCount = parts.length;
    if (partCount === 1) return parts[0];
    if (!this.combineShort(rowCount)) this.combineAny(rowCount);
    return this.combined;
  }

  /** Gives each row a place of its own, and fills those a part at a time. Returns false if a part is over 15 bytes. */
  private combineShort(rowCount: u32): bool {
    const rowBytes = (<usize>(this.parts.length + 1)) << 4;
    const first = this.combined.own;
    const end = first + (rowCount << 3);
    for (let key = first, at = this.bytes.reserve(rowCount * rowBytes); key < end; key += 8, at += rowBytes) {
      store<u64>(key, spanOf(at, at));
    }
    for (let index = 0; index < this.parts.length; index++) {
      const stride = this.parts[index].stride;
      for (let key = first, spans = this.parts[index].values; key < end; key += 8, spans += stride) {
        const span = load<u64>(spans);
        const length = spanLength(span);
        if (length > 15) return false;
        const at = load<u32>(key, 4);
        v128.store(at, i8x16.replace_lane(v128.load(<u32>span), 0, <u8>length));
        store<u32>(key, at + length + 1, 4);
      }
    }
    return true;
  }

  private combineAny(rowCount: u32): void {
    const parts = this.parts;
    const partCount = parts.length;
    let total: usize = 0;
    for (let index = 0; index < partCount; index++) total += bytesOf(parts[index], rowCount);
    let out = this.bytes.reserve(total);
    const combined = this.combined;
    const list = parts.dataStart;
    for (let row: u32 = 0; row < rowCount; row++) {
      const start = out;
      for (let index = 0; index < partCount; index++) {
        const span = load<Vector>(list + (index << 2)).at(row);
        const length = spanLength(span);
        store<u8>(out++, min(length, LONG));
        if (length >= LONG) {
          store<u32>(out, length);
          out += 4;
        }
        inline.always(copyBytes(out, spanStart(span), length));
        out += length;
      }
      combined.set(row, spanOf(start, out));
    }
  }
}

/** The first part of a combined key, or of what is left of one. */
export function firstPart(key: u64): u64 {
  const start = spanStart(key);
  const length = <usize>load<u8>(start);
  if (length < LONG) return spanOf(start + 1, start + 1 + length);
  return spanOf(start + 5, start + 5 + load<u32>(start, 1));
}

function bytesOf(column: Vector, rowCount: u32): usize {
  let total: usize = rowCount * 5;
  for (let row: u32 = 0, spans = column.values, stride = column.stride; row < rowCount; row++, spans += stride) {
    total += spanLength(load<u64>(spans));
  }
  return total;
}
