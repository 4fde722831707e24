// No setting is ignored: what a connector cannot honour is bad usage, before it connects.
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { openSink, openSource, openStoreSink } from "millrace";
import { openBigQuerySink } from "millrace/bigquery";
import { connectCluster, startWorker } from "millrace/bullmq";
import { openNatsSource } from "millrace/nats";
import { openPostgresSink } from "millrace/postgres";
import { openPubSubSource } from "millrace/pubsub";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { millrace } from "../support/cli.js";
import { useGoogleFake } from "../support/google-env.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";
import { HOST } from "../support/server.js";

let server = null;
let fill = null;

beforeEach(async () => {
  server = Object.assign(
    createServer((socket) => socket.destroy(void server.dialled++)),
    { dialled: 0 },
  );
  await once(server.listen(0, HOST), "listening");
  onTestFinished(() => void server.close());
  const address = `${HOST}:${server.address().port}`;
  useGoogleFake("PUBSUB_EMULATOR_HOST", address);
  useGoogleFake("BIGQUERY_EMULATOR_HOST", `http://${address}`);
  fill = (text) => text.replace("SERVER", address).replace("FOLDER", scratchFolder());
});

async function expectRefusal(opening, words) {
  await expect(opening).rejects.toMatchObject({ code: "INVALID_OPTION", message: expect.stringContaining(words) });
  expect(server.dialled).toBe(0);
}

test.each([
  ["ssl_mode=require", 'unknown parameter "ssl_mode"'],
  ["sslpassword=x", "unknown parameter"],
  ["socket_timeout=5", "unknown parameter"],
  ["channel_binding=require", "channel_binding=prefer"],
  ["sslmode=required", "sslmode takes one of"],
  ["sslmode=", "needs a value"],
  ["ssl=yes", "ssl takes one of"],
  ["ssl=true&sslmode=disable", "contradicts"],
  ["ssl=false&sslmode=verify-full", "contradicts"],
  ["sslmode=verify-full&sslmode=disable", "more than once"],
  ["sslmode=no-verify&sslrootcert=FOLDER/ca", "checks no certificate"],
  ["sslrootcert=FOLDER/absent", "ENOENT"],
  ["sslkey=FOLDER/key", "go together"],
  ["uselibpqcompat=1", "true or false"],
  ["sslnegotiation=direct&sslmode=disable", "requires SSL"],
  ["statement_timeout=5s", "whole number"],
  ["port=x", "whole number"],
  ["user=a#&sslmode=require", "not a valid URL"],
])("PostgreSQL refuses %s", async (parameters, words) => {
  await expectRefusal(openSink(fill(`postgres://SERVER/app?table=t&${parameters}`)), words);
  await expectRefusal(openPostgresSink({ url: fill(`postgres://SERVER/app?${parameters}`), table: "t" }), words);
});

test.each([
  ["&connect_timeout=1", undefined],
  ["&connect_timeout=1", { connectionTimeoutMillis: undefined }],
  ["", { connectionTimeoutMillis: 100 }],
])("PostgreSQL's limit on connecting is honoured (%#)", async (parameters, client) => {
  const sockets = [];
  server.removeAllListeners("connection").on("connection", (socket) => sockets.push(socket));
  onTestFinished(() => sockets.map((socket) => socket.destroy()));
  // The signal aborts before the default limit of ten seconds.
  const opening = openSink(fill(`postgres://SERVER/app?table=t${parameters}`), {
    client,
    signal: AbortSignal.timeout(9000),
  });
  await expect(opening).rejects.toMatchObject({ code: "CONNECTION_FAILED" });
});

test.each([
  [openSink, "postgres://SERVER/app?table=a&table=b", "more than once"],
  [openSink, "store:FOLDER?topic=a&topic=b", "more than once"],
  [openSink, "store:FOLDER?topic-field=", "needs a value"],
  [openSink, "bigquery://test-project/logs/clicks?create=false&create", "more than once"],
  [openSink, "bigquery://me@test-project/logs/clicks", "not of the form"],
  [openSink, "bigquery://test-project/logs/clicks#create", "not a valid URL"],
  [openSource, "pubsub://test-project:8085/clicks", "not of the form"],
  [openSource, "pubsub://me:pw@test-project/clicks", "not of the form"],
  [openSource, "nats://SERVER/S/c?creds=", "needs a value"],
  [openSource, "nats://SERVER/S/c?creds=FOLDER/absent", "ENOENT"],
  [openSource, "nats://:pw@SERVER/S/c", "URL is nats://"],
  [(url) => openNatsSource({ url, stream: "S", consumer: "c" }), "nats://SERVER?tls=true", "URL is nats://"],
  [(url) => openNatsSource({ url, stream: "S", consumer: "c" }), "nats://SERVER/S", "URL is nats://"],
  [(url) => openPostgresSink({ url, table: "t" }), "mysql://SERVER/app", "URL is postgres://"],
  [(url) => openPostgresSink({ url, table: "t", client: { ssl: {} } }), "postgres://SERVER/app?ssl=0", "not both"],
  [connectCluster, "redis://SERVER?ssl=true", "rediss:// for TLS"],
  [connectCluster, "redis://SERVER/1?db=2", 'unknown parameter "db"'],
  [startWorker, "redis://SERVER?family=ipv4", "family takes one of"],
])("a part of an address that would be passed over is refused (%#)", async (open, address, words) => {
  await expectRefusal(open(fill(address)), words);
});

test.each([
  ["", { password: () => "token" }, "client.password"],
  ["", { database: "other" }, "client.database"],
  ["&statement_timeout=5", { statement_timeout: 9 }, "client.statement_timeout"],
  ["&sslnegotiation=direct", { ssl: { ca: "" } }, "not both"],
])("a client option that a PostgreSQL URL would override is refused (%#)", async (parameters, client, words) => {
  await expectRefusal(openSink(fill(`postgres://SERVER/app?table=t${parameters}`), { client }), words);
});

test.each([
  ["&connect_timeout=1", { connectionTimeoutMillis: 5000 }],
  ["&connect_timeout=0", { connectionTimeoutMillis: 5000 }],
  ["&connect_timeout=1", { connectionTimeoutMillis: 0 }],
  ["&channel_binding=prefer", { enableChannelBinding: false }],
  ["", { connectionString: "postgres://SERVER/other" }],
])("a client option that would override a PostgreSQL URL is refused (%#)", async (parameters, given) => {
  const client = JSON.parse(fill(JSON.stringify(given)));
  const opening = openSink(fill(`postgres://SERVER/app?table=t${parameters}`), { client });
  await expectRefusal(opening, `client.${Object.keys(client)} would override the URL`);
});

test("a client option is refused where there is no client", async () => {
  const [client, store] = [{ max: 1 }, join(scratchFolder(), "events")];
  await expectRefusal(openSource(scratchFile("{}\n"), { client }), "no use with a file");
  await expectRefusal(openSource("-", { client }), "no use with a file");
  await expectRefusal(openSink(`store:${store}`, { client }), "no use with a store");
  expect(existsSync(store)).toBe(false);
});

test("a misspelt option is refused", async () => {
  const [project, words] = ["test-project", "there is no option"];
  await expectRefusal(openPostgresSink({ url: fill("postgres://SERVER/app"), table: "t", keys: "id" }), words);
  await expectRefusal(openNatsSource({ url: fill("nats://SERVER"), stream: "S", consumer: "c", creds: "f" }), words);
  await expectRefusal(openPubSubSource({ project, subscription: "clicks", maxMessages: 1 }), words);
  await expectRefusal(openBigQuerySink({ project, dataset: "logs", table: "clicks", insertId: "id" }), words);
  await expectRefusal(openStoreSink({ store: fill("FOLDER"), topicfield: "kind" }), words);
  await expectRefusal(connectCluster(fill("redis://SERVER"), { tls: {} }), words);
  await expectRefusal(startWorker(fill("redis://SERVER"), { lease: 1000 }), words);
});

test("the commands end with status 2", () => {
  for (const args of [
    ["ingest", "-", "postgres://SERVER/app?table=t&ssl_mode=require"],
    ["worker", "--cluster", "redis://SERVER?ssl=true"],
    ["agg", scratchFile("k\na\n"), "--cluster", "redis://SERVER?ssl=true"],
  ]) {
    expect(millrace(args.map(fill))).toMatchObject({ status: 2, stderr: expect.stringContaining("unknown parameter") });
  }
});
