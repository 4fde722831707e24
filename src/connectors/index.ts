// The connectors that need no client library until an address names one.
export { type OpenSourceOptions, openSink, openSource } from "./address.js";
export { type DeadLetterFile, openDeadLetterFile } from "./dead-letter-file.js";
export { type IngestOptions, type IngestResult, ingest } from "./ingest.js";
export { openJsonLinesSource } from "./json-lines-source.js";
export { type Provenance, RawRecord } from "./raw-record.js";
export { openStoreSink, type StoreSinkOptions } from "./store-sink.js";
export type { ConnectorNotice, OpenOptions, Sink, SinkContext, SinkRow, Source } from "./types.js";
