import type { Message as Delivered } from "@google-cloud/pubsub";
import type { Message } from "../../batch/types.js";
import { type ErrorCode, MillraceError, messageOf, throwIfAborted } from "../../common/errors.js";
import { explainMissing } from "../../common/import-optional.js";
import { parseCount } from "../../common/units.js";
import { Inbox } from "../inbox.js";
import { requireText } from "../opening.js";
import { RawRecord } from "../raw-record.js";
import type { OpenOptions, Source } from "../types.js";

export interface PubSubSourceOptions extends OpenOptions {
  project: string;
  subscription: string;
  /** The most messages leased at once. Keep it at or above the batcher's `maxPending`. Default 20,000. */
  maxLeased?: number;
  /** The same in bytes. Default 256 MiB. */
  maxLeasedBytes?: number;
  /** More options for the client's constructor. */
  client?: Record<string, unknown>;
}

const CODE_BY_GRPC_STATUS: Record<number, ErrorCode> = { 5: "NOT_FOUND", 7: "FORBIDDEN", 16: "FORBIDDEN" };
const CLOSE_SECONDS = 10;

/** Reads a subscription by streaming pull. The client keeps messages leased for up to an hour. */
export async function openPubSubSource(options: PubSubSourceOptions): Promise<Source> {
  requireText(options.project, "project");
  requireText(options.subscription, "subscription");
  const maxMessages = parseCount(options.maxLeased ?? 20_000, "maxLeased", 1);
  const maxBytes = parseCount(options.maxLeasedBytes ?? 256 * 2 ** 20, "maxLeasedBytes", 1);
  const { PubSub, Duration } = await import("@google-cloud/pubsub").catch(explainMissing("@google-cloud/pubsub"));
  throwIfAborted(options.signal);
  const client = new PubSub({ projectId: options.project, ...options.client });
  const subscription = client.subscription(options.subscription, {
    flowControl: { maxMessages, maxBytes },
    // The service applies flow control to each stream, so more streams would multiply the limits.
    streamingOptions: { maxStreams: 1 },
    closeOptions: { timeout: Duration.from({ seconds: CLOSE_SECONDS }) },
  });
  const inbox = new Inbox<Message<RawRecord>>();
  const delayedNacks = new Set<NodeJS.Timeout>();

  const receive = (delivered: Delivered): void => {
    const origin = `${options.subscription}, message ${delivered.id}`;
    inbox.push({
      data: new RawRecord(delivered.data, { id: `${delivered.id}-${options.subscription}`, origin }),
      ack: () => delivered.ackWithResponse(),
      // Pub/Sub has no nack with a delay, so the message stays leased until the delay is over.
      nack: (_error, delayMs) => {
        if (!delayMs) return delivered.nack();
        const timer = setTimeout(() => {
          delayedNacks.delete(timer);
          delivered.nack();
        }, delayMs);
        delayedNacks.add(timer);
      },
    });
  };
  const fail = (cause: unknown): void => {
    const code = CODE_BY_GRPC_STATUS[(cause as { code: number }).code] ?? "SOURCE_FAILED";
    inbox.end(new MillraceError(code, `cannot read ${options.subscription}: ${messageOf(cause)}`, { cause }));
  };
  subscription.on("error", fail);
  // The client reports the error that closed it, if there is one, in the same turn.
  subscription.on("close", () => setImmediate(fail, "the stream closed"));

  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    inbox.end();
    for (const timer of delayedNacks) clearTimeout(timer);
    // Closing sends the acks that the client has gathered, and nacks the rest.
    closed ??= subscription.close().then(() => client.close());
    return closed;
  };
  return {
    [Symbol.asyncIterator]: () => {
      if (!inbox.ended && subscription.listenerCount("message") === 0) subscription.on("message", receive);
      return inbox.pages();
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
