import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Consumer, ConsumerConfig } from "@nats-io/jetstream";
import type { NatsConnection } from "@nats-io/transport-node";
import type { Message } from "../../batch/types.js";
import { invalidOption, MillraceError, messageOf } from "../../common/errors.js";
import { explainMissing } from "../../common/import-optional.js";
import { redactUrl } from "../../common/redact-url.js";
import { tell } from "../../common/tell.js";
import { waitAtMost } from "../../common/timers.js";
import { untilAborted } from "../../common/until-aborted.js";
import { Inbox } from "../inbox.js";
import { parseUrl, requireText } from "../opening.js";
import type { RawRecord } from "../raw-record.js";
import type { OpenOptions, Source } from "../types.js";
import { bindConsumer } from "./consumer.js";
import { Leases } from "./leases.js";

export interface NatsSourceOptions extends OpenOptions {
  /** `nats://[user:password@ or token@]host[:port]`, or `tls://` to insist on TLS. Default nats://127.0.0.1:4222. */
  url?: string;
  stream: string;
  /** A durable pull consumer with explicit acks. It is created if there is none of this name. */
  consumer: string;
  /** A .creds file, for servers that authenticate by JWT. */
  credentialsFile?: string;
  /** Reads through a temporary consumer, from where `consumer` stands, and leaves that one as it is. */
  peek?: boolean;
  /** More options for the client's `connect`. */
  client?: Record<string, unknown>;
}

const PACKAGES = "@nats-io/jetstream @nats-io/transport-node";
const FIRST_PULL = 32;
const LARGEST_PULL = 4000;
const PULL_BYTES = 8 * 2 ** 20;
const PULL_EXPIRES_MS = 5000;
const RETRY_MS = 500;
const CLOSE_MS = 2000;
const NOT_FOUND_CODES = [10014, 10059];

/** Reads a JetStream consumer, through lost connections and restarts of the server. */
export async function openNatsSource(options: NatsSourceOptions): Promise<Source> {
  const { url: address = "nats://127.0.0.1:4222", credentialsFile, signal } = options;
  requireText(options.stream, "stream");
  requireText(options.consumer, "consumer");
  const url = parseUrl(address);
  // The client would take any other scheme for plain NATS, and no host for this machine.
  if (!/^(nats|tls):$/.test(url.protocol) || !url.host) {
    throw invalidOption(`a NATS server's URL is nats://HOST[:PORT] or tls://HOST[:PORT], not "${redactUrl(address)}"`);
  }
  const [{ connect, credsAuthenticator }, { jetstreamManager }] = await Promise.all([
    import("@nats-io/transport-node").catch(explainMissing(PACKAGES)),
    import("@nats-io/jetstream").catch(explainMissing(PACKAGES)),
  ]);
  let connecting: Promise<NatsConnection> | undefined;
  try {
    const [user, pass] = [url.username, url.password].map(decodeURIComponent);
    const credentials = credentialsFile && (await readFile(credentialsFile));
    connecting = connect({
      servers: url.host,
      name: "millrace",
      maxReconnectAttempts: -1,
      reconnectTimeWait: RETRY_MS,
      ...(pass ? { user, pass } : user && { token: user }),
      ...(credentials && { authenticator: credsAuthenticator(credentials) }),
      ...(url.protocol === "tls:" && { tls: {} }),
      ...options.client,
    });
    const connection = await untilAborted(connecting, signal);
    const manager = await jetstreamManager(connection, { checkAPI: false });
    const consumer = await untilAborted(bindConsumer(manager, options), signal);
    return new NatsSource(connection, consumer, (await consumer.info(true)).config, options.onNotice);
  } catch (cause) {
    void connecting?.then((connection) => connection.close()).catch(() => {});
    if (cause instanceof MillraceError) throw cause;
    const message = `cannot read ${options.stream} at ${redactUrl(address)}: ${messageOf(cause)}`;
    throw new MillraceError(isNotFound(cause) ? "NOT_FOUND" : "CONNECTION_FAILED", message, { cause });
  }
}

function isNotFound(error: unknown): boolean {
  return NOT_FOUND_CODES.includes((error as { code: number }).code);
}

class NatsSource implements Source {
  readonly #inbox = new Inbox<Message<RawRecord>>();
  readonly #leases: Leases;
  #pulling: Promise<void> | undefined;
  #closed: Promise<void> | undefined;

  constructor(
    private readonly connection: NatsConnection,
    private readonly consumer: Consumer,
    private readonly config: ConsumerConfig,
    private readonly onNotice: OpenOptions["onNotice"],
  ) {
    this.#leases = new Leases(connection, Math.min(config.ack_wait ?? 30e9, ...(config.backoff ?? [])) / 1e6);
    void this.#watchConnection();
  }

  [Symbol.asyncIterator](): AsyncIterator<Message<RawRecord>[]> {
    this.#pulling ??= this.#pullForever();
    return this.#inbox.pages();
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Asks for more only while the inbox is low, so a paused reader pauses the server too. */
  async #pullForever(): Promise<void> {
    const inbox = this.#inbox;
    const largest = Math.min(LARGEST_PULL, this.config.max_batch || Infinity);
    let count = Math.min(FIRST_PULL, largest);
    while (!inbox.ended) {
      if (inbox.size >= count) {
        await inbox.taken.next();
        continue;
      }
      try {
        const meanBytes = await this.#pull(count);
        if (meanBytes > 0) count = Math.min(Math.ceil(PULL_BYTES / meanBytes), count * 4, largest);
      } catch (error) {
        await this.#recover(error);
      }
    }
  }

  /** Returns the mean size of the messages that came, or 0 if none did. */
  async #pull(count: number): Promise<number> {
    const expires = Math.min(PULL_EXPIRES_MS, (this.config.max_expires ?? 0) / 1e6 || Infinity);
    let received = 0;
    let bytes = 0;
    for await (const delivered of await this.consumer.fetch({ max_messages: count, expires })) {
      if (this.#closed) {
        delivered.nak();
        continue;
      }
      const message = this.#leases.hold(delivered);
      received++;
      bytes += message.data.byteLength + 1;
      this.#inbox.push(message);
    }
    return received && bytes / received;
  }

  /** A failed pull is a passing fault, unless the consumer is gone. */
  async #recover(error: unknown): Promise<void> {
    if (this.#inbox.ended) return;
    tell(this.onNotice, { kind: "server-error", message: `cannot pull from NATS: ${messageOf(error)}; trying again` });
    await sleep(RETRY_MS);
    await this.consumer.info().catch((cause: unknown) => {
      if (!isNotFound(cause)) return;
      this.#inbox.end(new MillraceError("NOT_FOUND", `cannot pull from NATS: ${messageOf(cause)}`, { cause }));
    });
  }

  async #watchConnection(): Promise<void> {
    for await (const { type } of this.connection.status()) {
      if (type === "disconnect" && !this.#closed)
        tell(this.onNotice, { kind: "no-server", message: "lost the connection to NATS; reconnecting" });
      if (type === "reconnect") tell(this.onNotice, { kind: "resumed", message: "reconnected to NATS" });
    }
    const cause = await this.connection.closed();
    const message = `the connection to NATS closed: ${messageOf(cause)}`;
    this.#inbox.end(new MillraceError("CONNECTION_FAILED", message, { cause }));
  }

  async #close(): Promise<void> {
    this.#inbox.end();
    // Draining first withdraws the open pull, so that what is handed back goes to another loader.
    const drained = this.connection.drain().catch(() => {});
    this.#leases.close();
    await waitAtMost(drained, CLOSE_MS);
    await this.connection.close();
  }
}
