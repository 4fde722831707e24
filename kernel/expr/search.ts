// Tests of one text against another.
import { ABSENT } from "../abi";
import { PERCENT, UNDERSCORE } from "../memory/ascii";
import { equalBytes, findBytes } from "../memory/bytes";
import { skipCharacter } from "../memory/utf8";
import { Batch } from "../vector/batch";
import { NULL_SPAN, spanEnd, spanLength, spanStart } from "../vector/span";
import { NULL } from "../vector/vector";
import { define, Expression, noteDecimals } from "./expression";

/** The byte that takes the meaning from the next in the pattern being matched, or ABSENT. */
let escapeByte: i32 = ABSENT;

function testTexts(call: Expression, batch: Batch, test: (text: u64, wanted: u64) => bool): void {
  const texts = call.arg(0);
  const others = call.arg(1);
  noteDecimals(call.result, 1, true);
  for (let row: u32 = 0; row < batch.rowCount; row++) {
    const text = texts.at(row);
    const wanted = others.at(row);
    call.result.set(row, text === NULL_SPAN || wanted === NULL_SPAN ? NULL : i64(test(text, wanted)));
  }
}

define("contains", (call: Expression, batch: Batch): void =>
  testTexts(call, batch, (text: u64, wanted: u64): bool => {
    return findBytes(spanStart(text), spanEnd(text), spanStart(wanted), spanLength(wanted)) !== 0;
  }),
);

define("starts_with", (call: Expression, batch: Batch): void =>
  testTexts(call, batch, (text: u64, wanted: u64): bool => {
    return spanLength(wanted) <= spanLength(text) && equalBytes(spanStart(text), spanStart(wanted), spanLength(wanted));
  }),
);

define("ends_with", (call: Expression, batch: Batch): void =>
  testTexts(call, batch, (text: u64, wanted: u64): bool => {
    const length = spanLength(wanted);
    return length <= spanLength(text) && equalBytes(spanEnd(text) - length, spanStart(wanted), length);
  }),
);

/** Its setting is the escape byte. */
define("like", (call: Expression, batch: Batch): void => {
  escapeByte = call.setting(0);
  testTexts(call, batch, isLike);
});

/** Only the last `%` ever needs to take more, so the time is at most the product of the lengths. */
function isLike(text: u64, pattern: u64): bool {
  const end = spanEnd(text);
  const patternEnd = spanEnd(pattern);
  let at = spanStart(text);
  let next = spanStart(pattern);
  let retryAt: usize = 0;
  let retryNext: usize = 0;
  while (at < end || next < patternEnd) {
    const byte = next < patternEnd ? <i32>load<u8>(next) : -2;
    const isEscaped = byte === escapeByte && next + 1 < patternEnd;
    if (byte === PERCENT && !isEscaped) {
      if (++next === patternEnd) return true;
      retryNext = next;
      retryAt = at;
    } else if (at < end && byte === UNDERSCORE && !isEscaped) {
      at = skipCharacter(at);
      next++;
    } else if (at < end && <i32>load<u8>(at) === (isEscaped ? <i32>load<u8>(next, 1) : byte)) {
      at++;
      next += 1 + usize(isEscaped);
    } else if (retryNext === 0 || retryAt >= end) {
      return false;
    } else {
      at = retryAt = skipCharacter(retryAt);
      next = retryNext;
    }
  }
  return true;
}
