// The order of a vector's values. None of these functions takes a null, except as the empty text.
import { Storage } from "../abi";
import { ByteList } from "../memory/byte-list";
import { compareBytes, wordAt } from "../memory/bytes";
import { compareNumerals } from "../number/arithmetic";
import { numeral, otherNumeral, UNFIT } from "../number/numeral";
import { pack, packScaled } from "../number/packed";
import { pushNumberKey } from "../order/keys";
import { spanLength, spanStart } from "./span";
import { bigDecimalOf, isMarker, Vector } from "./vector";

/** When the result is inexact, `numeral` holds the number. */
export function packDecimal(vector: Vector, row: u32): i64 {
  const value = vector.at(row);
  const scale = vector.scale;
  if (!isMarker(value)) return inline.always(packScaled(value, scale));
  const big = bigDecimalOf(value);
  if (big.digits !== UNFIT) return packScaled(big.digits, big.scale);
  vector.readNumeral(row, numeral);
  return pack(numeral);
}

/** An integer that never falls as the value rises. Only doubles have one each. */
export function orderPrefix(vector: Vector, row: u32): i64 {
  if (vector.storage === Storage.Decimal) return packDecimal(vector, row);
  const value = vector.at(row);
  if (vector.storage === Storage.Double) return value ^ ((value >> 63) >>> 1);
  return inline.always(textPrefix(value));
}

export function textPrefix(span: u64): i64 {
  const start = spanStart(span);
  const length = <u32>spanLength(span);
  return inline.always(wordAt(start, length)) ^ i64.MIN_VALUE;
}

/** Negative, zero or positive. The vectors have the same storage. */
export function compareRows(one: Vector, other: Vector, row: u32): i32 {
  const a = one.at(row);
  const b = other.at(row);
  if (one.storage === Storage.Text) return compareBytes(spanStart(a), spanLength(a), spanStart(b), spanLength(b));
  const prefix = orderPrefix(one, row);
  const otherPrefix = orderPrefix(other, row);
  if (prefix !== otherPrefix || one.storage === Storage.Double)
    return i32(prefix > otherPrefix) - i32(prefix < otherPrefix);
  one.readNumeral(row, numeral);
  other.readNumeral(row, otherNumeral);
  return compareNumerals(numeral, otherNumeral);
}

export function pushDecimalKey(out: ByteList, vector: Vector, row: u32): void {
  vector.readNumeral(row, numeral);
  pushNumberKey(out, numeral);
}
