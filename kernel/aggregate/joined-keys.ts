// Several raw keys as one: each is a length, in one byte or as LONG and a u32, and then its bytes.
import { ByteList } from "../memory/byte-list";
import { copyBytes } from "../memory/bytes";
import { BLOCK_ROWS, Column, NO_COLUMN } from "../records/block";
import { spanLength, spanOf, spanStart } from "../records/span";

const LONG: usize = 255;

export class JoinedKeys {
  private readonly joined: Column = new Column(NO_COLUMN);
  private readonly bytes: ByteList = new ByteList(BLOCK_ROWS << 7);
  readonly parts: Column[] = [];

  /** A lone part is its own key. */
  join(rowCount: u32): Column {
    const parts = this.parts;
    const partCount = parts.length;
    if (partCount === 1) return parts[0];
    this.joined.useOwnSpans();
    if (!this.joinShort(rowCount)) this.joinAny(rowCount);
    return this.joined;
  }

  /** Gives each row a place of its own, and fills those a part at a time. Returns false if a part is over 15 bytes. */
  private joinShort(rowCount: u32): bool {
    const rowBytes = (<usize>(this.parts.length + 1)) << 4;
    const first = this.joined.own;
    const end = first + (rowCount << 3);
    for (let key = first, at = this.bytes.reserve(rowCount * rowBytes); key < end; key += 8, at += rowBytes) {
      store<u64>(key, spanOf(at, at));
    }
    for (let index = 0; index < this.parts.length; index++) {
      const stride = this.parts[index].stride;
      for (let key = first, spans = this.parts[index].spans; key < end; key += 8, spans += stride) {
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

  private joinAny(rowCount: u32): void {
    const parts = this.parts;
    const partCount = parts.length;
    let total: usize = 0;
    for (let index = 0; index < partCount; index++) total += bytesOf(parts[index], rowCount);
    let out = this.bytes.reserve(total);
    const joined = this.joined;
    const list = parts.dataStart;
    for (let row: u32 = 0; row < rowCount; row++) {
      const start = out;
      for (let index = 0; index < partCount; index++) {
        const span = load<Column>(list + (index << 2)).at(row);
        const length = spanLength(span);
        store<u8>(out++, min(length, LONG));
        if (length >= LONG) {
          store<u32>(out, length);
          out += 4;
        }
        inline.always(copyBytes(out, spanStart(span), length));
        out += length;
      }
      joined.set(row, spanOf(start, out));
    }
  }
}

/** The first part of a joined key, or of what is left of one. */
export function firstPart(key: u64): u64 {
  const start = spanStart(key);
  const length = <usize>load<u8>(start);
  if (length < LONG) return spanOf(start + 1, start + 1 + length);
  return spanOf(start + 5, start + 5 + load<u32>(start, 1));
}

function bytesOf(column: Column, rowCount: u32): usize {
  let total: usize = rowCount * 5;
  for (let row: u32 = 0, spans = column.spans, stride = column.stride; row < rowCount; row++, spans += stride) {
    total += spanLength(load<u64>(spans));
  }
  return total;
}
