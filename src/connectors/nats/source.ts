import { setTimeout as sleep } from "node:timers/promises";
import type { ConsumerInfo, JetStreamManager } from "@nats-io/jetstream";
import type { Msg, NatsConnection } from "@nats-io/transport-node";
import type { Message } from "../../batch/types.js";
import { checkOptions } from "../../common/check-options.js";
import { MillraceError, messageOf } from "../../common/errors.js";
import { explainMissing } from "../../common/import-optional.js";
import { redactUrl } from "../../common/redact-url.js";
import { tell } from "../../common/tell.js";
import { waitAtMost } from "../../common/timers.js";
import { untilAborted } from "../../common/until-aborted.js";
import { Inbox } from "../inbox.js";
import { requireText } from "../opening.js";
import type { RawRecord } from "../raw-record.js";
import type { OpenOptions, Source } from "../types.js";
import { connectTo, parseServerUrl, RETRY_MS } from "./connection.js";
import { bindConsumer } from "./consumer.js";
import { Leases } from "./leases.js";
import { Puller } from "./puller.js";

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
const CLOSE_MS = 2000;
const NOT_FOUND_CODES = [10014, 10059];

/** Reads a JetStream consumer, through lost connections and restarts of the server. */
export async function openNatsSource(options: NatsSourceOptions): Promise<Source> {
  checkOptions(options, ["url", "stream", "consumer", "credentialsFile", "peek", "client", "onNotice"]);
  const { url: address = "nats://127.0.0.1:4222", credentialsFile, signal } = options;
  requireText(options.stream, "stream");
  requireText(options.consumer, "consumer");
  const url = parseServerUrl(address);
  const [nats, { jetstreamManager }] = await Promise.all([
    import("@nats-io/transport-node").catch(explainMissing(PACKAGES)),
    import("@nats-io/jetstream").catch(explainMissing(PACKAGES)),
  ]);
  let connecting: Promise<NatsConnection> | undefined;
  try {
    connecting = connectTo(nats, url, credentialsFile, options.client);
    const connection = await untilAborted(connecting, signal);
    const manager = await jetstreamManager(connection, { checkAPI: false });
    const consumer = await untilAborted(bindConsumer(manager, options), signal);
    const replySubject = nats.createInbox(options.client?.inboxPrefix as string | undefined);
    return new NatsSource(connection, manager, consumer, replySubject, options.onNotice);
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
  readonly #puller: Puller;
  /** The first messages wait here until the server has shown that it takes this user's acks. */
  #unproven: Message<RawRecord>[] | undefined = [];
  #pulling: Promise<void> | undefined;
  #closed: Promise<void> | undefined;

  constructor(
    private readonly connection: NatsConnection,
    private readonly manager: JetStreamManager,
    private readonly consumer: ConsumerInfo,
    replySubject: string,
    private readonly onNotice: OpenOptions["onNotice"],
  ) {
    const { config } = consumer;
    this.#puller = new Puller(connection, consumer, replySubject, (delivered) => this.#receive(delivered));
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
    while (!inbox.ended) {
      if (inbox.size + (this.#unproven?.length ?? 0) >= this.#puller.count) await inbox.taken.next();
      else await this.#puller.pull().catch((error: unknown) => this.#recover(error));
    }
  }

  #receive(delivered: Msg): void {
    const message = this.#leases.hold(delivered);
    if (this.#closed) {
      void message.nack();
    } else if (!this.#unproven) {
      this.#inbox.push(message);
    } else if (this.#unproven.push(message) === 1) {
      // A renewal goes to the subject that an ack does, and is refused in the same way.
      message.renew();
      void Promise.allSettled([this.#leases.confirm()]).then(() => {
        for (const proven of this.#unproven ?? []) this.#inbox.push(proven);
        this.#unproven = undefined;
      });
    }
  }

  /** A failed pull is a passing fault, unless the consumer is gone. */
  async #recover(error: unknown): Promise<void> {
    if (this.#inbox.ended) return;
    tell(this.onNotice, { kind: "server-error", message: `cannot pull from NATS: ${messageOf(error)}; trying again` });
    await sleep(RETRY_MS);
    await this.manager.consumers.info(this.consumer.stream_name, this.consumer.name).catch((cause: unknown) => {
      if (!isNotFound(cause)) return;
      this.#inbox.end(new MillraceError("NOT_FOUND", `cannot pull from NATS: ${messageOf(cause)}`, { cause }));
    });
  }

  async #watchConnection(): Promise<void> {
    for await (const status of this.connection.status()) {
      if (status.type === "disconnect" && !this.#closed) {
        tell(this.onNotice, { kind: "no-server", message: "lost the connection to NATS; reconnecting" });
      } else if (status.type === "reconnect") {
        tell(this.onNotice, { kind: "resumed", message: "reconnected to NATS" });
        this.#puller.stop();
      } else if (status.type === "error" && status.error.name === "PermissionViolationError") {
        const message = `NATS does not let this user pull and ack messages: ${status.error.message}`;
        this.#leases.failure ??= new MillraceError("FORBIDDEN", message, { cause: status.error });
        this.#end(this.#leases.failure);
      }
    }
    const cause = await this.connection.closed();
    const message = `the connection to NATS closed: ${messageOf(cause)}`;
    this.#end(new MillraceError("CONNECTION_FAILED", message, { cause }));
  }

  #end(failure?: MillraceError): void {
    this.#inbox.end(failure);
    this.#puller.stop();
  }

  async #close(): Promise<void> {
    this.#end();
    // Draining first withdraws the open pull, so that what is handed back goes to another loader.
    const drained = this.connection.drain().catch(() => {});
    this.#leases.close();
    await waitAtMost(drained, CLOSE_MS);
    await this.connection.close();
  }
}
