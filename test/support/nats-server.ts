import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { findProgram, HOST, startServer } from "./server.js";

export const NATS_SERVER = findProgram("nats-server", "nats-server");

/**
 * A JetStream server and a client of it. `login` is `{ user, pass }` or `{ token }`; `config` is the text of a
 * configuration file, and `client` has more options for the client.
 */
export async function startNats(login = {}, { config = "", client = {} } = {}) {
  const loginArgs = Object.entries(login).flatMap(([name, value]) => [
    name === "token" ? "--auth" : `--${name}`,
    value,
  ]);
  const server = await startServer({
    program: NATS_SERVER,
    prepare: ({ folder }) => writeFileSync(join(folder, "server.conf"), config),
    args: ({ port, folder }) => ["-c", "server.conf", "-a", HOST, "-p", `${port}`, "-js", "-sd", folder, ...loginArgs],
  });
  const url = `nats://${HOST}:${server.port}`;
  const connection = await connect({
    servers: url,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 50,
    ...login,
    ...client,
  });
  const manager = await jetstreamManager(connection);

  /** Resolves once the stream has stored them all. */
  async function publish(stream, bodies) {
    for (const [index, body] of bodies.entries()) {
      const confirms = index % 2000 === 1999 || index === bodies.length - 1;
      if (confirms) await manager.jetstream().publish(stream, body);
      else connection.publish(stream, body);
    }
  }

  /** A stream of the one subject `name`. */
  async function createStream(name, bodies = []) {
    await manager.streams.add({ name, subjects: [name] });
    await publish(name, bodies);
  }

  const close = () => connection.close().then(server.close);
  return { ...server, url, connection, manager, publish, createStream, close };
}
