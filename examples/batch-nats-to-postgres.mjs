// node examples/batch-nats-to-postgres.mjs NATS_URL POSTGRES_URL
// Loads the stream CLICKS into the table clicks, whose primary key is id, until Ctrl-C.
import { createBatcher } from "millrace";
import { openNatsSource } from "millrace/nats";
import { openPostgresSink } from "millrace/postgres";

const [natsUrl, postgresUrl] = process.argv.slice(2);
const sink = await openPostgresSink({ url: postgresUrl, table: "clicks", key: "id" });
const source = await openNatsSource({ url: natsUrl, stream: "CLICKS", consumer: "loader" });
const batcher = createBatcher({ write: sink.write, onError: (error) => console.error(error.message) });

process.once("SIGINT", () => batcher.close());
try {
  await batcher.consumeBatches(source);
} finally {
  // The source closes after the batcher has settled, since acks travel on its connection.
  await source.close();
  await sink.close();
}
console.log(`wrote ${batcher.metrics().acked} rows`);
