// Exact arithmetic at any size, for what does not fit scaled integers. Each result replaces the first operand.
import { Rounding } from "../abi";
import { Arena } from "../memory/arena";
import { ZERO } from "../memory/ascii";
import { compareBytes } from "../memory/bytes";
import { newBigSum } from "./big-sum";
import { MAX_DIGITS, Numeral } from "./numeral";

const arena = new Arena();
const sum = newBigSum();
/** The digits of a dividend, as values from 0 to 9. */
const remainder = heap.alloc(MAX_DIGITS);

export function compareNumerals(one: Numeral, other: Numeral): i32 {
  const sign = one.sign;
  if (sign !== other.sign) return sign - other.sign;
  if (one.point !== other.point) return (one.point - other.point) * sign;
  return compareBytes(one.digits, one.count, other.digits, other.count) * sign;
}

export function addNumerals(one: Numeral, other: Numeral, otherSign: i64 = 1): void {
  arena.reset();
  sum.clear();
  sum.add(one, 1, arena);
  sum.add(other, otherSign, arena);
  sum.toNumeral(one);
}

export function multiplyNumerals(one: Numeral, other: Numeral): void {
  arena.reset();
  sum.clear();
  sum.addProduct(one, other, arena);
  sum.toNumeral(one);
}

/** Long division by a divisor other than zero. Gives the quotient, cut toward zero, or what then remains. */
export function divideNumerals(dividend: Numeral, divisor: Numeral, givesRemainder: bool): void {
  const stepCount = dividend.point - divisor.point + 1;
  if (stepCount <= 0) {
    if (!givesRemainder) dividend.setCount(0);
    return;
  }
  // A leading zero gives the first step a digit to borrow from.
  const length = max(dividend.count, stepCount + divisor.count - 1) + 1;
  memory.fill(remainder, 0, length);
  for (let place = 0; place < dividend.count; place++) {
    store<u8>(remainder + place + 1, load<u8>(dividend.digits + place) - ZERO);
  }
  for (let step = 0; step < stepCount; step++) {
    let digit = 0;
    while (subtractIfFits(remainder + step, divisor)) digit++;
    store<u8>(dividend.digits + step, digit);
  }
  if (givesRemainder) setDigits(dividend, remainder, length, dividend.point + 1);
  else {
    dividend.negative = dividend.negative !== divisor.negative;
    setDigits(dividend, dividend.digits, stepCount, stepCount);
  }
}

/** Takes the divisor's digits from those after `at`, unless that would leave less than nothing. */
function subtractIfFits(at: usize, divisor: Numeral): bool {
  let order = <i32>load<u8>(at);
  for (let place = 0; order === 0 && place < divisor.count; place++) {
    order = <i32>load<u8>(at + 1 + place) + ZERO - load<u8>(divisor.digits + place);
  }
  if (order < 0) return false;
  let borrow = 0;
  for (let place = divisor.count - 1; place >= 0; place--) {
    const digit = <i32>load<u8>(at + 1 + place) + ZERO - load<u8>(divisor.digits + place) - borrow;
    borrow = i32(digit < 0);
    store<u8>(at + 1 + place, digit + 10 * borrow);
  }
  store<u8>(at, load<u8>(at) - borrow);
  return true;
}

function setDigits(number: Numeral, values: usize, count: i32, point: i32): void {
  let zeros = 0;
  while (zeros < count && load<u8>(values + zeros) === 0) zeros++;
  for (let place = zeros; place < count; place++)
    store<u8>(number.digits + place - zeros, load<u8>(values + place) + ZERO);
  number.point = point - zeros;
  number.setCount(count - zeros);
}

/** Keeps `decimals` places after the point; fewer than none round to tens, hundreds and so on. */
export function roundNumeral(number: Numeral, decimals: i32, rounding: Rounding): void {
  let count = number.point + decimals;
  if (count >= number.count || number.count === 0) return;
  const digits = number.digits;
  const goesAway =
    rounding === Rounding.HalfAway
      ? count >= 0 && load<u8>(digits + count) >= ZERO + 5
      : number.negative === (rounding === Rounding.Floor);
  if (!goesAway) {
    number.setCount(max(count, 0));
    return;
  }
  if (count < 0) number.point -= count;
  while (count > 0 && load<u8>(digits + count - 1) === ZERO + 9) count--;
  if (count > 0) store<u8>(digits + count - 1, load<u8>(digits + count - 1) + 1);
  else {
    store<u8>(digits, ZERO + 1);
    number.point++;
  }
  number.count = max(count, 1);
}
