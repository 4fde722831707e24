export { type BigQuerySinkOptions, openBigQuerySink } from "./sink.js";
