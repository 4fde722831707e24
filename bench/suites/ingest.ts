// NATS to PostgreSQL, on real servers. Connecting is on the clock for every contender.
import { type JsMsg, jetstream } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { createBatcher } from "millrace";
import { openNatsSource } from "millrace/nats";
import { openPostgresSink } from "millrace/postgres";
import pg from "pg";
import { NATS_SERVER, startNats } from "../../test/support/nats-server.js";
import { POSTGRES, startPostgres } from "../../test/support/postgres-server.js";
import { isWanted, race, scaled } from "../harness.js";

type Nats = Awaited<ReturnType<typeof startNats>>;
type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** A stream of `count` messages, with the consumer "loader". */
interface Workload {
  natsUrl: string;
  postgresUrl: string;
  stream: string;
  count: number;
}

const ONE_BY_ONE = "NATS to PostgreSQL, against an insert and ack a message";
const READ_ONLY = "NATS to PostgreSQL, against the NATS client's read and ack alone";
const TABLE = "clicks (id bigint primary key, visitor text, page text, ms float8, at timestamptz)";
const INSERT = { name: "insert", text: "insert into clicks values ($1, $2, $3, $4, $5) on conflict do nothing" };

function click(id: number): string {
  const at = new Date(1_772_352_000_000 + id * 37);
  return JSON.stringify({
    id,
    visitor: `v${(id * 7919) % 100_003}`,
    page: `/item/${id % 2000}`,
    ms: (id % 977) / 4,
    at,
  });
}

async function withMillrace({ natsUrl, postgresUrl, stream, count }: Workload): Promise<number> {
  const sink = await openPostgresSink({ url: postgresUrl, table: "clicks", key: "id" });
  const source = await openNatsSource({ url: natsUrl, stream, consumer: "loader" });
  const batcher = createBatcher({ write: sink.write, maxBytes: 8 * 2 ** 20 });
  async function* untilAllAreRead() {
    let read = 0;
    for await (const page of source) {
      yield page;
      read += page.length;
      if (read >= count) return;
    }
  }
  await batcher.consumeBatches(untilAllAreRead());
  await Promise.all([source.close(), sink.close()]);
  return batcher.metrics().acked;
}

async function withClient({ natsUrl, stream, count }: Workload, store?: (message: JsMsg) => unknown): Promise<number> {
  const connection = await connect({ servers: natsUrl });
  const consumer = await jetstream(connection).consumers.get(stream, "loader");
  let acked = 0;
  for await (const message of await consumer.consume({ max_messages: 4000 })) {
    if (store) await store(message);
    message.ack();
    if (++acked === count) break;
  }
  await connection.flush();
  await connection.close();
  return acked;
}

async function oneByOne(workload: Workload): Promise<number> {
  const client = new pg.Client(workload.postgresUrl);
  await client.connect();
  const insert = (message: JsMsg): unknown =>
    client.query({ ...INSERT, values: Object.values(message.json<object>()) });
  return withClient(workload, insert).finally(() => client.end());
}

async function raceOn(nats: Nats, postgres: Postgres, name: string): Promise<void> {
  const stores = name === ONE_BY_ONE;
  const [stream, count] = stores ? ["FEW", scaled(30_000)] : ["MANY", scaled(300_000)];
  const workload = { natsUrl: nats.url, postgresUrl: postgres.url, stream, count };
  await nats.createStream(
    stream,
    Array.from({ length: count }, (_, id) => click(id)),
  );
  const config = { durable_name: "loader", ack_policy: "explicit", max_ack_pending: 100_000, ack_wait: 600e9 };
  await nats.manager.consumers.add(stream, config);
  await race({
    name,
    items: count,
    target: stores ? 10 : 0.5,
    async prepare() {
      await nats.manager.consumers.delete(stream, "loader");
      await nats.manager.consumers.add(stream, config);
      await postgres.query(`drop table if exists clicks; create table ${TABLE}`);
      await postgres.query("checkpoint");
    },
    millrace: () => withMillrace(workload),
    peers: stores ? { "one by one": () => oneByOne(workload) } : { "NATS client": () => withClient(workload) },
    async digest(acked: number) {
      const [table] = await postgres.query("select count(*)::int, sum(hashtext(clicks::text)) from clicks");
      return { acked, ...table };
    },
    // The client alone stores nothing.
    agree: (ours: Record<string, unknown>, theirs: Record<string, unknown>) =>
      ours.count === count && ours.acked === theirs.acked && (!stores || ours.sum === theirs.sum),
  });
}

const wanted = [ONE_BY_ONE, READ_ONLY].filter(isWanted);
if (NATS_SERVER && POSTGRES && wanted.length > 0) {
  const [nats, postgres] = await Promise.all([startNats(), startPostgres({ fsync: true })]);
  try {
    for (const name of wanted) await raceOn(nats, postgres, name);
  } finally {
    await Promise.all([nats.close(), postgres.close()]);
  }
}
