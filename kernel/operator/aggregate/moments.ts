import { MomentsKept, Statistic } from "../../abi";
import { ByteList } from "../../memory/byte-list";
import { numeral, UNFIT } from "../../number/numeral";
import { pushNumberKey, readNumberKey } from "../../order/keys";
import { Batch } from "../../vector/batch";
import { bigDecimalOf, isMarker, NULL, Vector } from "../../vector/vector";
import { Accumulator, groupOfRow } from "./accumulator";
import { BigMoments, bigMomentsOf, findBigMoments, prefetchBigMoments } from "./big-moments";
import { deriveFromBig, deriveFromScaled } from "./derived";
import { Group, groupArena, Kept } from "./group";

// Squares of values below this add up in 128 bits for as long as a table lives.
const SQUARABLE_BELOW: u64 = 1 << 44;
const SUM_ROOM: f64 = 9e18;
const COUNT_LANE = memory.data<i64>([0, -1], 16);
const SAVED_BIG: u8 = 0xff;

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

/** The count, sum, extremes and sum of squares of a column. What overflows or has too many decimals moves to BigMoments. */
export class Moments extends Accumulator {
  /** The scale of every state in the table, or of the one being merged. */
  private scale: i32 = 0;
  /** No state's sum is further from zero. */
  private sumBound: f64 = 0;

  constructor(
    private readonly numbers: Vector,
    private readonly kept: MomentsKept,
  ) {
    super();
  }

  pushInitialState(template: ByteList): void {
    const state = changetype<State>(template.reserve(offsetof<State>()));
    state.count = 0;
    this.clearScaled(state);
    template.end += this.kept;
  }

  clear(): void {
    this.sumBound = 0;
  }

  changesScale(): bool {
    return this.numbers.scale !== this.scale;
  }

  update(batch: Batch, rowGroups: usize): void {
    const rowCount = batch.rowCount;
    const numbers = this.numbers;
    this.scale = numbers.scale;
    this.sumBound += numbers.bound * rowCount;
    const hasSquares = this.kept === MomentsKept.Squares;
    if (
      this.sumBound >= SUM_ROOM ||
      numbers.hasNulls ||
      numbers.hasBigs ||
      (hasSquares && numbers.bound >= <f64>u32.MAX_VALUE)
    ) {
      this.updateChecked(rowGroups, rowCount);
      return;
    }
    if (this.kept === MomentsKept.Sum) inline.always(this.updateUnchecked(rowGroups, rowCount, false));
    else inline.always(this.updateUnchecked(rowGroups, rowCount, true));
    if (hasSquares) this.updateSmallSquares(rowGroups, rowCount);
  }

  private updateSmallSquares(rowGroups: usize, rowCount: u32): void {
    const offset = this.offset;
    const values = this.numbers.values;
    for (let row: u32 = 0; row < rowCount; row++) {
      const value = load<i64>(values + (row << 3));
      addSquares(changetype<State>(changetype<usize>(groupOfRow(rowGroups, row)) + offset), <u64>(value * value), 0);
    }
  }

  private updateUnchecked(rowGroups: usize, rowCount: u32, withExtremes: bool): void {
    const offset = this.offset;
    const countLane = v128.load(COUNT_LANE);
    const one = i64x2.neg(countLane);
    let values = this.numbers.values;
    let at = rowGroups;
    for (const end = at + ((rowCount & ~1) << 2); at < end; at += 8, values += 16) {
      const states = load<u64>(at);
      const first = v128.load64_splat(values);
      const second = v128.load64_splat(values + 8);
      inline.always(addValue(<usize>states + offset, first, countLane, one, withExtremes));
      inline.always(addValue(<usize>(states >> 32) + offset, second, countLane, one, withExtremes));
    }
    if (rowCount & 1) addValue(load<usize>(at) + offset, v128.load64_splat(values), countLane, one, withExtremes);
  }

  private updateChecked(rowGroups: usize, rowCount: u32): void {
    const values = this.numbers.values;
    const kept = this.kept;
    if (this.numbers.hasBigs) prefetchBigMoments(rowGroups, rowCount);
    for (let row: u32 = 0; row < rowCount; row++) {
      const value = load<i64>(values + (row << 3));
      if (value === NULL) continue;
      const group = groupOfRow(rowGroups, row);
      const state = changetype<State>(this.stateOf(group));
      const magnitude = <u64>abs(value);
      state.count++;
      if (isMarker(value) || (kept === MomentsKept.Squares && magnitude >= SQUARABLE_BELOW)) {
        this.addBig(group, row, value, kept);
        continue;
      }
      if (overflows(state.sum, value)) this.moveToBig(group);
      state.sum += value;
      if (kept >= MomentsKept.Extremes) addExtremes(state, value, ~value);
      if (kept === MomentsKept.Squares) addSquares(state, magnitude * magnitude, highHalfOfSquare(magnitude));
    }
  }

  @inline private addBig(group: Group, row: u32, value: i64, kept: MomentsKept): void {
    const offset = this.offset;
    const big = inline.always(bigMomentsOf(group, offset));
    const digits = isMarker(value) ? bigDecimalOf(value).digits : value;
    const scale = isMarker(value) ? bigDecimalOf(value).scale : this.scale;
    if (digits === UNFIT) {
      this.numbers.readNumeral(row, numeral);
      big.sum.add(numeral, 1, groupArena);
      if (kept >= MomentsKept.Extremes) big.addExtreme(numeral);
      if (kept === MomentsKept.Squares) big.squares.addProduct(numeral, numeral, groupArena);
    } else {
      big.sum.addScaled(digits, scale, groupArena, kept === MomentsKept.Squares ? big.squares : null);
      if (kept >= MomentsKept.Extremes) big.addScaledExtreme(digits, scale);
    }
  }

  /** Moves all but the count to the group's big part. */
  private moveToBig(group: Group): BigMoments {
    const state = changetype<State>(this.stateOf(group));
    const big = bigMomentsOf(group, this.offset);
    big.sum.addScaled(state.sum, this.scale, groupArena);
    if (this.kept >= MomentsKept.Extremes && state.least !== i64.MAX_VALUE) {
      big.addScaledExtreme(state.least, this.scale);
      big.addScaledExtreme(~state.invertedGreatest, this.scale);
    }
    if (this.kept === MomentsKept.Squares) big.addScaledSquares(state.squaresLow, state.squaresHigh, this.scale << 1);
    this.clearScaled(state);
    return big;
  }

  private clearScaled(state: State): void {
    state.sum = 0;
    if (this.kept >= MomentsKept.Extremes) state.least = state.invertedGreatest = i64.MAX_VALUE;
    if (this.kept === MomentsKept.Squares) state.squaresLow = state.squaresHigh = 0;
  }

  /** The scale and the state; or SAVED_BIG, the count, and number keys for the rest. */
  save(group: Group, payload: ByteList): void {
    if (!findBigMoments(group, this.offset)) {
      payload.push<u8>(<u8>this.scale);
      payload.pushBytes(this.stateOf(group), this.kept);
      return;
    }
    const big = this.moveToBig(group);
    payload.push<u8>(SAVED_BIG);
    payload.push<i64>(changetype<State>(this.stateOf(group)).count);
    big.sum.toNumeral(numeral);
    pushNumberKey(payload, numeral);
    if (this.kept === MomentsKept.Sum) return;
    pushKept(payload, changetype<Kept>(big.least));
    pushKept(payload, changetype<Kept>(big.greatest));
    big.squares.toNumeral(numeral);
    pushNumberKey(payload, numeral);
  }

  merge(group: Group, saved: usize): usize {
    const scale = load<u8>(saved++);
    if (scale === SAVED_BIG) return this.mergeBig(group, saved);
    const state = changetype<State>(this.stateOf(group));
    const other = changetype<State>(saved);
    if (state.count > 0 && (scale !== this.scale || overflows(state.sum, other.sum))) this.moveToBig(group);
    this.scale = scale;
    state.sum += other.sum;
    state.count += other.count;
    if (this.kept >= MomentsKept.Extremes) addExtremes(state, other.least, other.invertedGreatest);
    if (this.kept === MomentsKept.Squares) addSquares(state, other.squaresLow, other.squaresHigh);
    return saved + this.kept;
  }

  private mergeBig(group: Group, saved: usize): usize {
    const big = bigMomentsOf(group, this.offset);
    changetype<State>(this.stateOf(group)).count += load<i64>(saved);
    saved = readNumberKey(saved + 8, numeral);
    big.sum.add(numeral, 1, groupArena);
    if (this.kept === MomentsKept.Sum) return saved;
    for (let extreme = 0; extreme < 2; extreme++) {
      saved = readNumberKey(saved, numeral);
      big.addExtreme(numeral);
    }
    saved = readNumberKey(saved, numeral);
    big.squares.add(numeral, 1, groupArena);
    return saved;
  }

  finish(group: Group, statistic: Statistic, _detail: i32, result: Vector, row: u32): void {
    const state = changetype<State>(this.stateOf(group));
    const isScaled = !findBigMoments(group, this.offset);
    if (statistic === Statistic.Count) result.setScaled(row, state.count, 0);
    else if (state.count < (statistic > Statistic.Mean ? 2 : 1)) result.setNull(row);
    else if (isScaled && statistic === Statistic.Sum) result.setScaled(row, state.sum, this.scale);
    else if (isScaled && statistic < Statistic.Mean) {
      result.setScaled(row, statistic === Statistic.Min ? state.least : ~state.invertedGreatest, this.scale);
    } else {
      if (!isScaled || !this.derive(state, statistic)) finishBig(this.moveToBig(group), state.count, statistic);
      result.setNumeral(row, numeral);
    }
  }

  private derive(state: State, statistic: Statistic): bool {
    const squares = statistic === Statistic.Mean ? 0 : state.squaresHigh === 0 ? <f64>state.squaresLow : Infinity;
    return deriveFromScaled(statistic, <f64>state.count, <f64>state.sum, squares, this.scale);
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

/** Leaves the result in `numeral`. */
function finishBig(big: BigMoments, count: i64, statistic: Statistic): void {
  if (statistic >= Statistic.Mean) deriveFromBig(statistic, <f64>count, big);
  else if (statistic === Statistic.Sum) big.sum.toNumeral(numeral);
  else readNumberKey(changetype<Kept>(statistic === Statistic.Min ? big.least : big.greatest).key, numeral);
}

function pushKept(out: ByteList, kept: Kept): void {
  out.pushBytes(kept.key, kept.length);
}

/** The least i64 counts too, since it has no opposite. */
function overflows(a: i64, b: i64): bool {
  return ((a ^ (a + b)) & (b ^ (a + b))) < 0 || a + b === i64.MIN_VALUE;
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
