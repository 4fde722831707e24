// The client's `fetch` takes a limit on messages or one on bytes. The server takes both, so pulls are sent from here.
import type { ConsumerInfo } from "@nats-io/jetstream";
import type { Msg, NatsConnection } from "@nats-io/transport-node";

const FIRST_PULL = 32;
const LARGEST_PULL = 4000;
/** Well under the 64 MiB of unread data at which a server drops its client, and with it a delivery of each message. */
const PULL_BYTES = 8 * 2 ** 20;
const EXPIRES_MS = 5000;
/** How long after a pull has expired the server's word of that may come. */
const LATE_MS = 2000;
const EXPIRED = 408;
const CONFLICT = 409;

interface Pull {
  readonly replyTo: string;
  readonly batch: number;
  readonly maxBytes: number;
  messages: number;
  bytes: number;
  end(error?: Error): void;
}

/** Asks a consumer for messages, one pull at a time. */
export class Puller {
  /** How many messages the next pull asks for. */
  count: number;
  #current: Pull | undefined;
  #pulls = 0;
  /** The next message is over the limit on bytes by itself. */
  #nextIsLarge = false;

  constructor(
    private readonly connection: NatsConnection,
    private readonly consumer: ConsumerInfo,
    private readonly inbox: string,
    private readonly onMessage: (message: Msg) => void,
  ) {
    this.count = Math.min(FIRST_PULL, consumer.config.max_batch || Infinity);
    // The subscription outlasts each pull, so that a message which comes late is not lost.
    connection.subscribe(`${inbox}.*`, {
      callback: (error, message) => (error ? this.stop(error) : this.#take(message)),
    });
  }

  /** Resolves when the pull is filled or has expired. */
  async pull(): Promise<void> {
    const { stream_name, name, config } = this.consumer;
    const byteLimit = Math.min(PULL_BYTES, config.max_bytes || Infinity);
    const [batch, maxBytes] = this.#nextIsLarge ? [1, 0] : [this.count, byteLimit];
    const expiresMs = Math.min(EXPIRES_MS, (config.max_expires ?? 0) / 1e6 || Infinity);
    const pull: Pull = { replyTo: `${this.inbox}.${this.#pulls++}`, batch, maxBytes, messages: 0, bytes: 0, end() {} };
    this.#nextIsLarge = false;
    this.#current = pull;
    let messagesSeen = 0;
    const watchdog = setInterval(() => {
      if (pull.messages === messagesSeen) pull.end(new Error("the server does not answer"));
      messagesSeen = pull.messages;
    }, expiresMs + LATE_MS);
    await new Promise<void>((resolve, reject) => {
      pull.end = (error) => (error ? reject(error) : resolve());
      const request = JSON.stringify({ batch, max_bytes: maxBytes, expires: Math.floor(expiresMs * 1e6) });
      this.connection.publish(`$JS.API.CONSUMER.MSG.NEXT.${stream_name}.${name}`, request, { reply: pull.replyTo });
    }).finally(() => clearInterval(watchdog));
    if (pull.messages === 0) return;
    // The count aims at half the bytes, as older servers count a delivery of a message that does not fit.
    const fitting = Math.ceil((byteLimit / 2) * (pull.messages / pull.bytes));
    this.count = Math.min(fitting, this.count * 4, LARGEST_PULL, config.max_batch || Infinity);
  }

  /** Stops waiting for the open pull. */
  stop(error?: Error): void {
    this.#current?.end(error);
  }

  #take(message: Msg): void {
    const pull = this.#current;
    if (message.reply) {
      this.onMessage(message);
      if (!pull) return;
      // The server counts headers too, and says so if they end the pull early.
      pull.bytes += message.subject.length + message.reply.length + message.data.length;
      if (++pull.messages >= pull.batch || pull.bytes >= (pull.maxBytes || Infinity)) pull.end();
    } else if (message.subject === pull?.replyTo) {
      const { code, description = "" } = message.headers ?? {};
      const isOutOfBytes = code === CONFLICT && /exceeds maxbytes/i.test(description);
      this.#nextIsLarge = isOutOfBytes && pull.messages === 0;
      pull.end(isOutOfBytes || code === EXPIRED ? undefined : new Error(description.toLowerCase() || "no responders"));
    }
  }
}
