// Comparisons and the logic that joins them. A boolean is the decimal 0 or 1, or null.
import { Outcome, Storage } from "../abi";
import { POINT } from "../memory/ascii";
import { ByteList, skipSized } from "../memory/byte-list";
import { compareBytes, equalBytes } from "../memory/bytes";
import { numeral, powerOfTen } from "../number/numeral";
import { parseNumber } from "../number/parse";
import { pushNumberKey } from "../order/keys";
import { Batch } from "../vector/batch";
import { compareRows, pushDecimalKey } from "../vector/order";
import { NULL_SPAN, spanLength, spanStart } from "../vector/span";
import { NULL, SCALED_BOUND, Vector } from "../vector/vector";
import { builder, define, Expression, noteDecimals } from "./expression";

/** Its setting holds the Outcomes that pass. */
define("compare", (call: Expression, batch: Batch): void => {
  const left = call.arg(0);
  const right = call.arg(1);
  const result = call.result;
  const outcomes = call.setting(0);
  const rowCount = batch.rowCount;
  noteDecimals(result, 1, true);
  if (left.storage === Storage.Decimal && compareScaled(left, right, outcomes, rowCount, result.own)) return;
  if (left.storage === Storage.Text && (outcomes === Outcome.Equal || outcomes === Outcome.Less + Outcome.Greater)) {
    matchTexts(left, right, outcomes === Outcome.Equal, rowCount, result.own);
    return;
  }
  for (let row: u32 = 0; row < rowCount; row++) {
    const isNull = left.at(row) === left.nullValue || right.at(row) === left.nullValue;
    result.set(row, isNull ? NULL : passes(outcomes, compareRows(left, right, row), 0));
  }
});

function passes(outcomes: i32, a: i64, b: i64): i64 {
  return (outcomes >> (i32(a >= b) + i32(a > b))) & 1;
}

/** Returns false when the values do not fit one scale. */
function compareScaled(left: Vector, right: Vector, outcomes: i32, rowCount: u32, results: usize): bool {
  const leftFactor = powerOfTen(max(right.scale - left.scale, 0));
  const rightFactor = powerOfTen(max(left.scale - right.scale, 0));
  if (left.hasBigs || right.hasBigs) return false;
  if (max(left.bound * <f64>leftFactor, right.bound * <f64>rightFactor) >= SCALED_BOUND) return false;
  for (let offset: usize = 0, lefts = left.values, rights = right.values; offset < rowCount << 3; offset += 8) {
    const a = load<i64>(lefts + offset);
    const b = load<i64>(rights + offset);
    const isNull = i64(a === NULL) | i64(b === NULL);
    store<i64>(
      results + offset,
      (inline.always(passes(outcomes, a * leftFactor, b * rightFactor)) & ~isNull) | (isNull << 63),
    );
  }
  return true;
}

function matchTexts(left: Vector, right: Vector, wantsEqual: bool, rowCount: u32, results: usize): void {
  for (let offset: usize = 0, lefts = left.values, rights = right.values; offset < rowCount << 3; offset += 8) {
    const a = load<u64>(lefts + offset);
    const b = load<u64>(rights + offset);
    const length = spanLength(b);
    const isEqual =
      u32(spanLength(a) === length) &
      u32(inline.always(equalBytes(spanStart(a), spanStart(b), min(length, spanLength(a)))));
    store<i64>(results + offset, a === NULL_SPAN || b === NULL_SPAN ? NULL : i64(isEqual === u32(wantsEqual)));
  }
}

/** Whether a text or a decimal is among many. Its text holds them, as sized bytes. */
define("is_member", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  const isText = source.storage === Storage.Text;
  if (call.state === 0) call.state = changetype<usize>(sortMembers(call.text, isText));
  const members = changetype<usize[]>(call.state);
  noteDecimals(call.result, 1, true);
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    const value = source.at(row);
    if (value === source.nullValue) call.result.set(row, NULL);
    else if (isText) call.result.set(row, i64(hasMember(members, spanStart(value), spanLength(value))));
    else {
      pushDecimalKey(builder, source, row);
      call.result.set(row, i64(hasMember(members, builder.start, builder.length)));
      builder.clear();
    }
  }
});

/** Returns the addresses of sized bytes: the texts, or the numbers' keys. */
function sortMembers(texts: ByteList, isText: bool): usize[] {
  const list = isText ? texts : new ByteList();
  for (let at = texts.start; !isText && at < texts.end; at = skipSized(at)) {
    parseNumber(at + 4, skipSized(at), POINT);
    pushNumberKey(builder, numeral);
    list.pushSized(builder.start, builder.length);
    builder.clear();
  }
  const members: usize[] = [];
  for (let at = list.start; at < list.end; at = skipSized(at)) members.push(at);
  return members.sort((a: usize, b: usize): i32 => compareBytes(a + 4, load<u32>(a), b + 4, load<u32>(b)));
}

function hasMember(members: usize[], start: usize, length: usize): bool {
  for (let low = 0, high = members.length; low < high; ) {
    const middle = (low + high) >> 1;
    const order = compareBytes(start, length, members[middle] + 4, load<u32>(members[middle]));
    if (order === 0) return true;
    if (order < 0) high = middle;
    else low = middle + 1;
  }
  return false;
}

define("is_missing", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  noteDecimals(call.result, 1, false);
  for (let row: u32 = 0; row < batch.rowCount; row++) call.result.set(row, i64(source.isMissing(row)));
});

define("not", (call: Expression, batch: Batch): void => {
  const source = call.arg(0);
  noteDecimals(call.result, 1, true);
  for (let row: u32 = 0; row < batch.rowCount; row++)
    call.result.set(row, source.at(row) ^ i64(source.at(row) !== NULL));
});

/** With a setting, only true matters, so that a null decides as well. */
define("and", (call: Expression, batch: Batch): void => connect(call, batch.rowCount, 0, call.setting(0) !== 0), true);
define("or", (call: Expression, batch: Batch): void => connect(call, batch.rowCount, 1, false), true);

/** The parts after one that is `decisive` cause no error. */
function connect(call: Expression, rowCount: u32, decisive: i64, nullDecides: bool): void {
  const result = call.result;
  const results = result.own;
  const other = i64x2.splat(decisive ^ 1);
  const decided = i64x2.splat(decisive);
  let hasErrors = false;
  for (let offset: usize = 0; offset < rowCount << 3; offset += 16) v128.store(results + offset, other);
  for (let index = 0; index < call.args.length; index++) {
    const values = call.arg(index).values;
    if (call.arg(index).hasErrors) hasErrors = true;
    for (let offset: usize = 0; offset < rowCount << 3; offset += 16) {
      const before = v128.load(results + offset);
      const value = v128.load(values + offset);
      v128.store(
        results + offset,
        v128.bitselect(before, value, v128.or(i64x2.eq(before, decided), i64x2.eq(value, other))),
      );
    }
  }
  noteDecimals(result, 1, true);
  for (let row: u32 = 0; hasErrors && row < rowCount; row++) {
    for (let index = 0; index < call.args.length; index++) {
      const part = call.arg(index);
      result.inheritError(part, row);
      if (part.at(row) === decisive || (nullDecides && part.at(row) === NULL)) break;
    }
  }
}
