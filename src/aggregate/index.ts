export { aggregate, aggregateBatches, type WriteAggregateOptions, writeAggregate } from "./aggregate.js";
export { type ColumnDescription, type Description, describe } from "./describe.js";
export { oneBrc } from "./one-brc.js";
export type { AggregateOptions } from "./options.js";
export type { AggregateRow } from "./row-type.js";
export type { Summary } from "./run-aggregation.js";
