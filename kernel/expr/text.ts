// Functions of text. Places and lengths count code points, from 1. A missing text stays missing.
import { casemap } from "util/casemap";
import { MAX_RECORD_BYTES, RecordError } from "../abi";
import { findBytes, hasByteFrom } from "../memory/bytes";
import { codePointAt, countCharacters, isContinuation, pushCodePoint, skipCharacter } from "../memory/utf8";
import { Batch } from "../vector/batch";
import { isMissingSpan, NULL_SPAN, spanEnd, spanLength, spanOf, spanStart } from "../vector/span";
import { Vector } from "../vector/vector";
import { integerAt } from "./convert";
import { builder, define, Expression } from "./expression";

/** With the limit on each text, this keeps a batch within the kernel's memory. */
const MAX_BATCH_TEXT_BYTES: usize = 1 << 30;

function hasNull(call: Expression, row: u32): bool {
  for (let index = 0; index < call.args.length; index++) {
    if (call.arg(index).at(row) === call.arg(index).nullValue) return true;
  }
  return false;
}

/** `map` sets the row of the result, from the span of the first argument. */
function mapTexts(
  call: Expression,
  batch: Batch,
  map: (call: Expression, row: u32, start: usize, end: usize) => void,
): void {
  const source = call.arg(0);
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    const span = source.at(row);
    if (isMissingSpan(span)) call.result.set(row, span);
    else if (hasNull(call, row)) call.result.setNull(row);
    else map(call, row, spanStart(span), spanEnd(span));
  }
}

/** Fails the row, and returns false, unless a text of this length may be made. */
export function mayMakeText(result: Vector, row: u32, length: usize, madeFrom: u64): bool {
  if (length <= <usize>MAX_RECORD_BYTES && result.arena.usedBytes < MAX_BATCH_TEXT_BYTES) return true;
  result.fail(row, RecordError.TextTooLong, madeFrom);
  return false;
}

/** Lower case, or with a setting of 1 upper case, one code point for another. */
define("change_case", (call: Expression, batch: Batch): void =>
  mapTexts(call, batch, (call: Expression, row: u32, start: usize, end: usize): void => {
    const isUpper = call.setting(0);
    if (hasByteFrom(start, end - start, 0x80)) {
      for (let at = start; at < end; at = skipCharacter(at)) pushCodePoint(builder, casemap(codePointAt(at), isUpper));
      call.result.takeText(row, builder);
      return;
    }
    const target = call.result.arena.allocate(end - start);
    const first = i8x16.splat(isUpper ? 0x61 : 0x41);
    for (let done: usize = 0; done < end - start; done += 16) {
      const bytes = v128.load(start + done);
      const isChanged = i8x16.lt_u(i8x16.sub(bytes, first), i8x16.splat(26));
      v128.store(target + done, v128.xor(bytes, v128.and(isChanged, i8x16.splat(0x20))));
    }
    call.result.set(row, spanOf(target, target + end - start));
  }),
);

/** Takes the characters of its second argument off both ends. */
define("trim", (call: Expression, batch: Batch): void =>
  mapTexts(call, batch, (call: Expression, row: u32, start: usize, end: usize): void => {
    const set = call.arg(1).at(row);
    while (start < end && isAmong(set, start, skipCharacter(start))) start = skipCharacter(start);
    while (end > start) {
      let last = end - 1;
      while (isContinuation(load<u8>(last))) last--;
      if (!isAmong(set, last, end)) break;
      end = last;
    }
    call.result.set(row, spanOf(start, end));
  }),
);

function isAmong(set: u64, start: usize, end: usize): bool {
  return findBytes(spanStart(set), spanEnd(set), start, end - start) !== 0;
}

define("length", (call: Expression, batch: Batch): void => {
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    const span = call.arg(0).at(row);
    if (span === NULL_SPAN) call.result.setNull(row);
    else call.result.setScaled(row, countCharacters(spanStart(span), spanLength(span)), 0);
  }
});

/** A start below 0 counts from the end, and a length below 0 goes back from the start. */
define("substr", (call: Expression, batch: Batch): void =>
  mapTexts(call, batch, (call: Expression, row: u32, start: usize, end: usize): void => {
    const count = <i64>countCharacters(start, end - start);
    const place = integerAt(call.arg(1), row);
    const from = place < 0 ? count + place : place - 1;
    const to = call.args.length > 2 ? from + integerAt(call.arg(2), row) : max(count, from);
    call.result.set(row, slice(start, end, count, min(from, to), max(from, to)));
  }),
);

/** The first characters, or with a setting the last. A count below 0 says how many to leave out. */
define("left", (call: Expression, batch: Batch): void =>
  mapTexts(call, batch, (call: Expression, row: u32, start: usize, end: usize): void => {
    const count = <i64>countCharacters(start, end - start);
    const wanted = integerAt(call.arg(1), row);
    const kept = wanted < 0 ? count + wanted : wanted;
    call.result.set(
      row,
      call.setting(0) ? slice(start, end, count, count - kept, count) : slice(start, end, count, 0, kept),
    );
  }),
);

/** `from` and `to` count from 0, and may lie outside the text's `count` characters. */
function slice(start: usize, end: usize, count: i64, from: i64, to: i64): u64 {
  const first = <usize>min(max(from, 0), count);
  const last = <usize>min(max(to, <i64>first), count);
  if (<usize>count === end - start) return spanOf(start + first, start + last);
  for (let place: usize = 0; place < first; place++) start = skipCharacter(start);
  end = start;
  for (let place = first; place < last; place++) end = skipCharacter(end);
  return spanOf(start, end);
}

define("replace", (call: Expression, batch: Batch): void =>
  mapTexts(call, batch, (call: Expression, row: u32, start: usize, end: usize): void => {
    const old = call.arg(1).at(row);
    const fresh = call.arg(2).at(row);
    while (spanLength(old) > 0 && builder.length <= <usize>MAX_RECORD_BYTES) {
      const found = findBytes(start, end, spanStart(old), spanLength(old));
      if (found === 0) break;
      builder.pushBytes(start, found - start);
      builder.pushBytes(spanStart(fresh), spanLength(fresh));
      start = found + spanLength(old);
    }
    builder.pushBytes(start, end - start);
    takeIfAllowed(call, row);
  }),
);

function takeIfAllowed(call: Expression, row: u32): void {
  if (mayMakeText(call.result, row, builder.length, call.arg(0).at(row))) call.result.takeText(row, builder);
  builder.clear();
}

/** A place below 0 counts from the end. With no separator, the parts are the characters. */
define("split_part", (call: Expression, batch: Batch): void =>
  mapTexts(call, batch, (call: Expression, row: u32, start: usize, end: usize): void => {
    const separator = call.arg(1).at(row);
    const gap = spanLength(separator);
    let place = integerAt(call.arg(2), row);
    if (place < 0)
      for (let at = start; at <= end - usize(gap === 0); at = partEnd(at, end, separator) + gap)
        place += at === start ? 2 : 1;
    for (; place > 1 && start < end; place--) start = partEnd(start, end, separator) + gap;
    call.result.set(row, place === 1 && start < end ? spanOf(start, partEnd(start, end, separator)) : spanOf(end, end));
  }),
);

function partEnd(start: usize, end: usize, separator: u64): usize {
  if (spanLength(separator) === 0) return skipCharacter(start);
  const found = findBytes(start, end, spanStart(separator), spanLength(separator));
  return found === 0 ? end : found;
}

define("concat", (call: Expression, batch: Batch): void => {
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    if (hasNull(call, row)) {
      call.result.setNull(row);
      continue;
    }
    for (let index = 0; index < call.args.length && builder.length <= <usize>MAX_RECORD_BYTES; index++) {
      builder.pushBytes(spanStart(call.arg(index).at(row)), spanLength(call.arg(index).at(row)));
    }
    takeIfAllowed(call, row);
  }
});
