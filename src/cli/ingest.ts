import type { Command } from "commander";
import type { IngestFlags } from "./ingest-run.js";

const HELP = `
Sources:
  FILE, or - for standard input        JSON Lines
  nats://HOST/STREAM/CONSUMER          ?creds=FILE
  pubsub://PROJECT/SUBSCRIPTION

Sinks:
  store:FOLDER                         ?topic=NAME or ?topic-field=FIELD
  postgres://HOST/DATABASE?table=NAME  &key=COLUMNS &ignore-unknown
  bigquery://PROJECT/DATASET/TABLE     ?key=FIELD &create &add-columns &ignore-unknown

Examples:
  millrace ingest events.jsonl store:./events
  millrace ingest nats://localhost/CLICKS/loader 'postgres://localhost/app?table=clicks&key=id'`;

export function addIngestCommand(program: Command): void {
  program
    .command("ingest")
    .description("move JSON messages from a queue or a file to a database, in batches")
    .argument("<source>", "where to read")
    .argument("<sink>", "where to write")
    .option("--max-items <count>", "most rows in a batch (default: 1000; 500 for BigQuery)")
    .option("--max-bytes <size>", "most bytes in a batch (default: 8M)")
    .option("--max-wait <duration>", "longest that a row waits for its batch to fill (default: 1s)")
    .option("--max-pending <count>", "most rows held unsettled (default: two batches a worker)")
    .option("--max-pending-bytes <size>", "the same in bytes")
    .option("--key <field>", "batch each value of this field apart, and in order")
    .option("--workers <count>", "concurrent writes, as N or MIN-MAX (default: 1-10; 1 for a store)")
    .option("--attempts <count>", "tries at a write before its rows are handed back (default: 10)")
    .option("--retry-min <duration>", "first pause between tries (default: 100ms)")
    .option("--retry-max <duration>", "longest pause between tries (default: 10s)")
    .option("--timeout <duration>", "longest that one write may take (default: 30s)")
    .option("--nack-delay <duration>", "when an invalid row comes back, with no dead letter (default: 30s)")
    .option("--close-timeout <duration>", "longest wait for writes after SIGTERM (default: 20s)")
    .option("--dead-letter <file>", "append invalid rows to this file")
    .option("--dry-run", "check rows against the sink; keep nothing and ack nothing")
    .option("--metrics-port <port>", "serve Prometheus metrics at /metrics")
    .option("--metrics-host <host>", "the address to serve them on (default: 127.0.0.1)")
    .option("--name <name>", "the batcher's name in metrics (default: ingest)")
    .option("--quiet", "print only problems")
    .addHelpText("after", HELP)
    .action(async (source: string, sink: string, flags: IngestFlags) => {
      const { runIngest } = await import("./ingest-run.js");
      await runIngest(source, sink, flags);
    });
}
