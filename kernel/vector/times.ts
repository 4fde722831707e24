// Times in a vector of decimals, as whole seconds and nanoseconds.
import { ZERO } from "../memory/ascii";
import { addNumerals } from "../number/arithmetic";
import { numeral, otherNumeral, powerOfTen } from "../number/numeral";
import { floorDivide } from "../time/calendar";
import { isMarker, SCALED_BOUND, Vector } from "./vector";

const NANOSECONDS: i64 = 1_000_000_000;

/** The row must not be null. */
export function secondsAt(times: Vector, row: u32): i64 {
  const value = times.at(row);
  if (!isMarker(value)) return times.scale === 0 ? value : floorDivide(value, powerOfTen(times.scale));
  times.readNumeral(row, numeral);
  return numeral.toScaled(0);
}

/** `seconds` is what `secondsAt` gave. */
export function nanosecondsAt(times: Vector, row: u32, seconds: i64): u32 {
  const value = times.at(row);
  if (!isMarker(value) && times.scale <= 9) {
    return <u32>((value - seconds * powerOfTen(times.scale)) * powerOfTen(9 - times.scale));
  }
  times.readNumeral(row, numeral);
  let fraction: i64 = 0;
  for (let place = numeral.point; place < numeral.point + 9; place++) {
    fraction = fraction * 10 + (<u32>place < <u32>numeral.count ? load<u8>(numeral.digits + place) - ZERO : 0);
  }
  return <u32>(numeral.negative && fraction > 0 ? NANOSECONDS - fraction : fraction);
}

/** Rows must be set in order. */
export function setTime(times: Vector, row: u32, seconds: i64, nanoseconds: u32): void {
  if (nanoseconds === 0) times.setScaled(row, seconds, 0);
  else if (nanoseconds % 1_000_000 === 0) times.setScaled(row, seconds * 1000 + nanoseconds / 1_000_000, 3);
  else if (nanoseconds % 1000 === 0) times.setScaled(row, seconds * 1_000_000 + nanoseconds / 1000, 6);
  else if (abs(<f64>seconds) * 1e9 < SCALED_BOUND) times.setScaled(row, seconds * NANOSECONDS + nanoseconds, 9);
  else {
    numeral.setScaled(seconds, 0);
    otherNumeral.setScaled(nanoseconds, 9);
    addNumerals(numeral, otherNumeral);
    times.setNumeral(row, numeral);
  }
}
