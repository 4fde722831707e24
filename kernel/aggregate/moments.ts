import { ByteList } from "../memory/byte-list";
import { MISSING, NumberVector, WIDE } from "../number/number-vector";
import { numeral, UNFIT } from "../number/numeral";
import { readNumber } from "../number/parse";
import { pushNumberKey, readNumberKey } from "../order/keys";
import { block } from "../records/block";
import { Accumulator, groupOfRow, Statistic } from "./accumulator";
import { deriveFromScaled, deriveFromWide } from "./derived";
import { Group, groupArena, Kept } from "./group";
import { Result } from "./result";
import { findWideMoments, WideMoments, wideMomentsOf } from "./wide-moments";

// Squares of values below this add up in 128 bits for as long as a table lives.
const SQUARABLE_BELOW: u64 = 1 << 44;
const SUM_ROOM: f64 = 9e18;
const COUNT_LANE = memory.data<i64>([0, -1], 16);
const SAVED_WIDE: u8 = 0xff;

/** Scaled integers. A state stops after the last field that its statistics need. */
@unmanaged
class State {
  sum: i64;
  count: i64;
  least: i64;
  /** Inverted, so that one vector minimum updates both extremes. */
  invertedGreatest: i64;
  squaresLow: u64;
  squaresHigh: u64;
}

/** How much of the state there is, as its size. */
export enum Reach {
  Sum = 16,
  Extremes = 32,
  Squares = 48,
}

/** The count, sum, extremes and sum of squares of a column. What overflows or has too many decimals moves to WideMoments. */
export class Moments extends Accumulator {
  /** The scale of every state in the table, or of the one being merged. */
  private scale: i32 = 0;
  /** No state's sum is further from zero. */
  private sumBound: f64 = 0;

  constructor(
    private readonly numbers: NumberVector,
    private readonly reach: Reach,
  ) {
    super();
  }

  pushInitialState(template: ByteList): void {
    const state = changetype<State>(template.reserve(offsetof<State>()));
    state.count = 0;
    this.clearNarrow(state);
    template.end += this.reach;
  }

  clear(): void {
    this.sumBound = 0;
  }

  update(rowGroups: usize): void {
    const numbers = this.numbers;
    this.scale = numbers.scale;
    this.sumBound += numbers.bound * block.rowCount;
    const hasSquares = this.reach === Reach.Squares;
    if (this.sumBound >= SUM_ROOM || numbers.hasStandIns || (hasSquares && numbers.bound >= <f64>u32.MAX_VALUE)) {
      this.updateChecked(rowGroups);
      return;
    }
    if (this.reach === Reach.Sum) inline.always(this.updateUnchecked(rowGroups, false));
    else inline.always(this.updateUnchecked(rowGroups, true));
    if (hasSquares) this.updateSmallSquares(rowGroups);
  }

  private updateSmallSquares(rowGroups: usize): void {
    const offset = this.offset;
    const values = this.numbers.values;
    for (let row: u32 = 0, rowCount = block.rowCount; row < rowCount; row++) {
      const value = load<i64>(values + (row << 3));
      addSquares(changetype<State>(changetype<usize>(groupOfRow(rowGroups, row)) + offset), <u64>(value * value), 0);
    }
  }

  private updateUnchecked(rowGroups: usize, withExtremes: bool): void {
    const offset = this.offset;
    const countLane = v128.load(COUNT_LANE);
    const one = i64x2.neg(countLane);
    let values = this.numbers.values;
    let at = rowGroups;
    for (const end = at + ((block.rowCount & ~1) << 2); at < end; at += 8, values += 16) {
      const states = load<u64>(at);
      const first = v128.load64_splat(values);
      const second = v128.load64_splat(values + 8);
      inline.always(addValue(<usize>states + offset, first, countLane, one, withExtremes));
      inline.always(addValue(<usize>(states >> 32) + offset, second, countLane, one, withExtremes));
    }
    if (block.rowCount & 1) addValue(load<usize>(at) + offset, v128.load64_splat(values), countLane, one, withExtremes);
  }

  private updateChecked(rowGroups: usize): void {
    const values = this.numbers.values;
    const reach = this.reach;
    for (let row: u32 = 0, rowCount = block.rowCount; row < rowCount; row++) {
      const value = load<i64>(values + (row << 3));
      if (value === MISSING) continue;
      const group = groupOfRow(rowGroups, row);
      const state = changetype<State>(this.stateOf(group));
      const magnitude = <u64>abs(value);
      state.count++;
      if (value === WIDE || (reach === Reach.Squares && magnitude >= SQUARABLE_BELOW)) {
        this.addWide(group, row, value);
        continue;
      }
      if (overflows(state.sum, value)) this.widen(group);
      state.sum += value;
      if (reach >= Reach.Extremes) addExtremes(state, value, ~value);
      if (reach === Reach.Squares) addSquares(state, magnitude * magnitude, highHalfOfSquare(magnitude));
    }
  }

  private addWide(group: Group, row: u32, value: i64): void {
    const wide = wideMomentsOf(group, this.offset);
    const numbers = this.numbers;
    const digits = value === WIDE ? numbers.wideDigits(row) : value;
    const scale = value === WIDE ? numbers.wideScale(row) : numbers.scale;
    if (digits === UNFIT) {
      readNumber(numbers.column.at(row));
      wide.sum.add(numeral, 1, groupArena);
      if (this.reach >= Reach.Extremes) wide.addExtreme(numeral);
    } else {
      wide.sum.addScaled(digits, scale, groupArena);
      if (this.reach >= Reach.Extremes) wide.addScaledExtreme(digits, scale);
      if (this.reach === Reach.Squares) numeral.setScaled(digits, scale);
    }
    if (this.reach === Reach.Squares) wide.squares.addSquare(numeral, groupArena);
  }

  /** Moves all but the count to the group's wide part. */
  private widen(group: Group): WideMoments {
    const state = changetype<State>(this.stateOf(group));
    const wide = wideMomentsOf(group, this.offset);
    wide.sum.addScaled(state.sum, this.scale, groupArena);
    if (this.reach >= Reach.Extremes && state.least !== i64.MAX_VALUE) {
      wide.addScaledExtreme(state.least, this.scale);
      wide.addScaledExtreme(~state.invertedGreatest, this.scale);
    }
    if (this.reach === Reach.Squares) wide.addScaledSquares(state.squaresLow, state.squaresHigh, this.scale << 1);
    this.clearNarrow(state);
    return wide;
  }

  private clearNarrow(state: State): void {
    state.sum = 0;
    if (this.reach >= Reach.Extremes) state.least = state.invertedGreatest = i64.MAX_VALUE;
    if (this.reach === Reach.Squares) state.squaresLow = state.squaresHigh = 0;
  }

  /** The scale and the state; or SAVED_WIDE, the count, and number keys for the rest. */
  save(group: Group, payload: ByteList): void {
    if (!findWideMoments(group, this.offset)) {
      payload.push<u8>(<u8>this.scale);
      payload.pushBytes(this.stateOf(group), this.reach);
      return;
    }
    const wide = this.widen(group);
    payload.push<u8>(SAVED_WIDE);
    payload.push<i64>(changetype<State>(this.stateOf(group)).count);
    wide.sum.toNumeral(numeral);
    pushNumberKey(payload, numeral);
    if (this.reach === Reach.Sum) return;
    pushKept(payload, changetype<Kept>(wide.least));
    pushKept(payload, changetype<Kept>(wide.greatest));
    wide.squares.toNumeral(numeral);
    pushNumberKey(payload, numeral);
  }

  merge(group: Group, saved: usize): usize {
    const scale = load<u8>(saved++);
    if (scale === SAVED_WIDE) return this.mergeWide(group, saved);
    const state = changetype<State>(this.stateOf(group));
    const other = changetype<State>(saved);
    if (state.count > 0 && (scale !== this.scale || overflows(state.sum, other.sum))) this.widen(group);
    this.scale = scale;
    state.sum += other.sum;
    state.count += other.count;
    if (this.reach >= Reach.Extremes) addExtremes(state, other.least, other.invertedGreatest);
    if (this.reach === Reach.Squares) addSquares(state, other.squaresLow, other.squaresHigh);
    return saved + this.reach;
  }

  private mergeWide(group: Group, saved: usize): usize {
    const wide = wideMomentsOf(group, this.offset);
    changetype<State>(this.stateOf(group)).count += load<i64>(saved);
    saved = readNumberKey(saved + 8, numeral);
    wide.sum.add(numeral, 1, groupArena);
    if (this.reach === Reach.Sum) return saved;
    for (let extreme = 0; extreme < 2; extreme++) {
      saved = readNumberKey(saved, numeral);
      wide.addExtreme(numeral);
    }
    saved = readNumberKey(saved, numeral);
    wide.squares.add(numeral, 1, groupArena);
    return saved;
  }

  finish(group: Group, statistic: Statistic, _detail: i32, result: Result): void {
    const state = changetype<State>(this.stateOf(group));
    if (statistic === Statistic.Count) result.setScaled(state.count, 0);
    else if (state.count < (statistic > Statistic.Mean ? 2 : 1)) result.setMissing();
    else if (findWideMoments(group, this.offset) || !this.finishNarrow(state, statistic, result)) {
      finishWide(this.widen(group), state.count, statistic, result);
    }
  }

  private finishNarrow(state: State, statistic: Statistic, result: Result): bool {
    if (statistic >= Statistic.Mean) {
      const squares = statistic === Statistic.Mean ? 0 : state.squaresHigh === 0 ? <f64>state.squaresLow : Infinity;
      return deriveFromScaled(statistic, <f64>state.count, <f64>state.sum, squares, this.scale, result);
    }
    if (statistic === Statistic.Sum) result.setScaled(state.sum, this.scale);
    else result.setScaled(statistic === Statistic.Min ? state.least : ~state.invertedGreatest, this.scale);
    return true;
  }
}

/** `both` has the value in both lanes. */
function addValue(state: usize, both: v128, countLane: v128, one: v128, withExtremes: bool): void {
  v128.store(state, i64x2.add(v128.load(state), v128.or(v128.andnot(both, countLane), one)));
  if (!withExtremes) return;
  const offered = v128.xor(both, countLane);
  const extremes = v128.load(state, 16);
  v128.store(state, v128.bitselect(offered, extremes, i64x2.lt_s(offered, extremes)), 16);
}

function finishWide(wide: WideMoments, count: i64, statistic: Statistic, result: Result): void {
  if (statistic >= Statistic.Mean) {
    deriveFromWide(statistic, <f64>count, wide, result);
    return;
  }
  if (statistic === Statistic.Sum) wide.sum.toNumeral(numeral);
  else readNumberKey(changetype<Kept>(statistic === Statistic.Min ? wide.least : wide.greatest).key, numeral);
  result.setNumber(numeral);
}

function pushKept(out: ByteList, kept: Kept): void {
  out.pushBytes(kept.key, kept.length);
}

function overflows(a: i64, b: i64): bool {
  return ((a ^ (a + b)) & (b ^ (a + b))) < 0;
}

function addExtremes(state: State, least: i64, invertedGreatest: i64): void {
  state.least = min(state.least, least);
  state.invertedGreatest = min(state.invertedGreatest, invertedGreatest);
}

function addSquares(state: State, low: u64, high: u64): void {
  const sum = state.squaresLow + low;
  state.squaresLow = sum;
  state.squaresHigh += high + u64(sum < low);
}

function highHalfOfSquare(value: u64): u64 {
  const high = value >> 32;
  const low = value & 0xffffffff;
  return high * high + ((((high * low) << 1) + ((low * low) >> 32)) >> 32);
}
