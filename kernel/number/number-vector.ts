import { MINUS } from "../memory/ascii";
import { BLOCK_ROWS, block, Column, newRowList, rowAt, setRowAt } from "../records/block";
import { dialect } from "../records/dialect";
import { numeral, powerOfTen, SCALED_DIGITS, UNFIT } from "./numeral";
import { NOT_PLAIN, numberProblem, Parsed, parsePlain, plainDecimals, plainValue, readNumber } from "./parse";
import { UNUSUAL, USUAL_DIGITS, UsualForm } from "./usual-form";

/** Stand-ins, below every scaled value. The number behind WIDE is in `wideDigits`, or must be read again. */
export const MISSING: i64 = i64.MIN_VALUE;
export const WIDE: i64 = i64.MIN_VALUE + 1;

// More decimals than this make a number wide, rather than cost the whole column its room for large values.
const MAX_SCALE = 9;
const NO_USUAL_FORM = -1;
// Too few to tell what is usual.
const FEW_ROWS: u32 = 8;

/** One column of the block as integers: each number times ten to the `scale`. */
export class NumberVector {
  readonly values: usize = heap.alloc(BLOCK_ROWS << 3);
  /** Only ever rises. */
  scale: i32 = 0;
  /** No value of the block, other than a stand-in, is further from zero. */
  bound: f64 = 0;
  hasStandIns: bool = false;
  /** The decimals that nearly all recent numbers had, if they had at most eight digits too. */
  private usualDecimals: i32 = NO_USUAL_FORM;
  /** For each WIDE row, its digits as an i64 and their scale; UNFIT when there are too many digits. */
  private readonly wideValues: usize = heap.alloc(BLOCK_ROWS << 4);
  private readonly usualForm: UsualForm = new UsualForm();
  private readonly leftRows: usize = newRowList();

  /** With `lenient`, what is not a number counts as missing. */
  constructor(
    readonly column: Column,
    private readonly lenient: bool,
  ) {}

  read(): void {
    let scale: i32;
    do {
      scale = this.scale;
      const hasUsualForm = this.usualDecimals !== NO_USUAL_FORM;
      this.bound = hasUsualForm ? <f64>powerOfTen(USUAL_DIGITS + scale - this.usualDecimals) : 0;
      this.readOthers(hasUsualForm ? this.readUsual() : this.leaveAll());
    } while (scale !== this.scale);
  }

  private leaveAll(): u32 {
    for (let row: u32 = 0; row < block.rowCount; row++) setRowAt(this.leftRows, row, row);
    return block.rowCount;
  }

  /** Returns how many rows it left. */
  private readUsual(): u32 {
    const values = this.values;
    const rowCount = block.rowCount;
    const factor = powerOfTen(this.scale - this.usualDecimals);
    this.usualForm.set(this.usualDecimals, dialect.decimalMark);
    const hasUnusual = this.usualForm.read(this.column, rowCount & ~1, values);
    if (rowCount & 1) store<i64>(values + ((rowCount - 1) << 3), UNUSUAL);
    else if (!hasUnusual && factor === 1) return 0;
    const leftRows = this.leftRows;
    let leftCount: u32 = 0;
    for (let row: u32 = 0; row < rowCount; row++) {
      const value = load<i64>(values + (row << 3));
      store<i64>(values + (row << 3), value * factor);
      setRowAt(leftRows, leftCount, row);
      leftCount += u32(value === UNUSUAL);
    }
    return leftCount;
  }

  private readOthers(count: u32): void {
    const column = this.column;
    const decimalMark = dialect.decimalMark;
    let lastDecimals = NO_USUAL_FORM;
    let usualCount: u32 = 0;
    let greatest: i64 = 0;
    let standIns: u32 = 0;
    for (let index: u32 = 0; index < count; index++) {
      const row = rowAt(this.leftRows, index);
      const span = column.at(row);
      const plain = inline.always(parsePlain(span, decimalMark));
      const decimals = plainDecimals(plain);
      const magnitude = abs(plainValue(plain));
      let value: i64;
      if (plain === NOT_PLAIN || decimals > MAX_SCALE) {
        value = this.readRare(row);
      } else {
        if (decimals > this.scale) this.scale = decimals;
        const shift = this.scale - decimals;
        const fits = magnitude < powerOfTen(SCALED_DIGITS - shift);
        value = fits ? plainValue(plain) * powerOfTen(shift) : this.setWide(row, plainValue(plain), decimals);
        const isBare = u32(load<u8>(<u32>span, 1) >= MINUS);
        usualCount += u32(decimals === lastDecimals) & u32(magnitude < 100_000_000) & isBare;
        lastDecimals = decimals;
      }
      store<i64>(this.values + (row << 3), value);
      standIns |= u32(value <= WIDE);
      greatest = max(greatest, select<i64>(abs(value), 0, value > WIDE));
    }
    this.bound = max(this.bound, <f64>greatest);
    this.hasStandIns = standIns !== 0;
    if (count <= max(block.rowCount >> 2, FEW_ROWS)) return;
    this.usualDecimals =
      usualCount > count - (count >> 2) && lastDecimals < USUAL_DIGITS ? lastDecimals : NO_USUAL_FORM;
  }

  private readRare(row: u32): i64 {
    const parsed = readNumber(this.column.at(row));
    if (parsed !== Parsed.Value) {
      if (parsed !== Parsed.Missing && !this.lenient) block.reject(row, numberProblem(parsed), this.column);
      return MISSING;
    }
    const decimals = numeral.decimals;
    if (decimals <= MAX_SCALE) {
      this.scale = max(this.scale, decimals);
      const value = numeral.toScaled(this.scale);
      if (value !== UNFIT) return value;
    }
    const ownScale = numeral.count - numeral.point;
    return this.setWide(row, numeral.toScaled(ownScale), ownScale);
  }

  @inline private setWide(row: u32, digits: i64, scale: i32): i64 {
    store<i64>(this.wideValues + (row << 4), digits);
    store<i32>(this.wideValues + (row << 4), scale, 8);
    return WIDE;
  }

  @inline wideDigits(row: u32): i64 {
    return load<i64>(this.wideValues + (row << 4));
  }

  @inline wideScale(row: u32): i32 {
    return load<i32>(this.wideValues + (row << 4), 8);
  }
}
