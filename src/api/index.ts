export type { Summary, Summary as OrderSummary } from "../engine/run-plan.js";
export type { Progress, ResourceOptions } from "../engine/workspace.js";
export type { OutputFormat } from "../formats/choose-format.js";
export type { FormatOptions, InputFormat, Notice, ReadOptions } from "../formats/options.js";
export type { Input } from "../io/input/source.js";
export type { Output } from "../io/output/write-output.js";
export type { Params } from "../query/binder.js";
export {
  type AggregateOptions,
  aggregate,
  aggregateBatches,
  type WriteAggregateOptions,
  writeAggregate,
} from "./aggregate.js";
export { type ColumnDescription, type DescribeOptions, type Description, describe } from "./describe.js";
export { type MergeFileBatchesOptions, type MergeFilesOptions, mergeFileBatches, mergeFiles } from "./merge.js";
export { oneBrc } from "./one-brc.js";
export { readRecords } from "./read-records.js";
export type { OrderOptions as SortBatchesOptions } from "./records/order-options.js";
export type { AggregateRow, Row } from "./row-type.js";
export { type RowsOptions, rowBatches, rows, type WriteRowsOptions, writeRows } from "./rows.js";
export { type SortFilesOptions, sortBatches, sortFiles } from "./sort.js";
export { type FilePart, type SplitFileOptions, splitFile } from "./split-file.js";
