import { Accumulator, Statistic } from "../aggregate/accumulator";
import { Aggregator } from "../aggregate/aggregator";
import { Counter } from "../aggregate/counter";
import { Distinct } from "../aggregate/distinct";
import { Finisher } from "../aggregate/finisher";
import { NumberBucketKey, TextKey, TimeBucketKey } from "../aggregate/group-key";
import { Moments, Reach } from "../aggregate/moments";
import { Percentiles } from "../aggregate/percentiles";
import { PositionPick, TextPick, TimePick } from "../aggregate/pick";
import { query } from "../aggregate/query";
import { Condition } from "../filter/condition";
import { NumberVector } from "../number/number-vector";
import { Merger } from "../order/merger";
import { Sorter } from "../order/sorter";
import { RowWriter } from "../output/row-writer";
import { Column } from "../records/block";
import { dialect } from "../records/dialect";
import { readerFor } from "../records/readers";
import { TextVector } from "../records/text-vector";

export { rekey } from "../aggregate/rekey";

export function setFilter(filter: Condition): void {
  query.filter = filter;
}

export function addTextKey(column: Column, exact: bool, decimalMark: u8, isNumeric: bool): TextKey {
  const key = new TextKey(column, exact, decimalMark);
  key.isNumeric = isNumeric;
  query.keys.push(key);
  return key;
}

export function isNumericKey(key: TextKey): bool {
  return key.isNumeric;
}

export function addNumberBucketKey(column: Column, width: i64, scale: i32): void {
  query.keys.push(new NumberBucketKey(column, width, scale));
}

export function addTimeBucketKey(column: Column, width: i64, inMonths: bool): void {
  query.keys.push(new TimeBucketKey(column, width, inMonths));
}

export function addNumbers(column: Column, lenient: bool): NumberVector {
  const numbers = new NumberVector(column, lenient);
  query.vectors.push(numbers);
  return numbers;
}

export function addCounter(column: Column | null): Accumulator {
  return query.add(new Counter(column), false);
}

export function addMoments(numbers: NumberVector, reach: Reach): Accumulator {
  return query.add(new Moments(numbers, reach), false);
}

export function addTexts(column: Column, exact: bool): TextVector {
  const texts = new TextVector(column, exact);
  query.texts.push(texts);
  return texts;
}

export function addPositionPick(texts: TextVector, direction: i32, lenient: bool): Accumulator {
  return query.add(new PositionPick(texts, direction, lenient), false);
}

export function addTextPick(texts: TextVector, direction: i32, lenient: bool): Accumulator {
  return query.add(new TextPick(texts, direction, lenient), false);
}

export function addTimePick(column: Column, direction: i32, lenient: bool): Accumulator {
  return query.add(new TimePick(column, direction, lenient), false);
}

export function addDistinct(column: Column, exact: bool, seed: u64): Accumulator {
  return query.add(new Distinct(column, exact, seed), true);
}

export function addPercentiles(numbers: NumberVector): Accumulator {
  return query.add(new Percentiles(numbers), true);
}

export function addFraction(percentiles: Percentiles, millionths: i32): void {
  percentiles.fractions.push(millionths);
}

export function newAggregator(sorter: Sorter, budgetBytes: usize, seed: u64): Aggregator {
  return new Aggregator(sorter, budgetBytes, seed);
}

/** Adds the records that `beginRecords` readied. */
export function aggregateRecords(aggregator: Aggregator): void {
  for (const reader = readerFor(dialect.syntax); reader.next(); ) aggregator.addBlock();
}

export function saveGroups(aggregator: Aggregator): void {
  aggregator.saveGroups();
}

export function newFinisher(writer: RowWriter, sorter: Sorter | null): Finisher {
  return new Finisher(writer, sorter);
}

export function addOutput(finisher: Finisher, accumulator: Accumulator, statistic: Statistic, detail: i32): void {
  finisher.addOutput(accumulator, statistic, detail);
}

export function orderResultsBy(finisher: Finisher, resultIndex: i32, descending: bool): void {
  finisher.orderBy(resultIndex, descending);
}

export function finishGroups(finisher: Finisher, merger: Merger, limit: f64): f64 {
  return finisher.finish(merger, limit);
}
