export { type Batcher, type ConsumeOptions, createBatcher } from "./batcher.js";
export { type InvalidRow, type InvalidRowsDetails, InvalidRowsError } from "./invalid-rows-error.js";
export type { BatcherMetrics, Latency } from "./metrics.js";
export {
  exportMetrics,
  type MetricsAddress,
  type MetricsExport,
  type MetricsRegistry,
  serveMetrics,
} from "./prometheus.js";
export type { BatcherOptions, DeadLetter, FlushReason, Message, RetryOptions, WriteContext } from "./types.js";
