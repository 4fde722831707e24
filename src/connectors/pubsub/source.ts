import type { ClientConfig } from "@google-cloud/pubsub";
import type { Message } from "../../batch/types.js";
import { checkOptions } from "../../common/check-options.js";
import { type ErrorCode, MillraceError, messageOf, throwIfAborted } from "../../common/errors.js";
import { explainMissing } from "../../common/import-optional.js";
import { tell } from "../../common/tell.js";
import { parseCount } from "../../common/units.js";
import { Inbox } from "../inbox.js";
import { requireText } from "../opening.js";
import type { RawRecord } from "../raw-record.js";
import type { OpenOptions, Source } from "../types.js";
import { Acks, type Call } from "./acks.js";
import { ArrivalOrder } from "./arrival-order.js";
import { Deliveries, PubSubMessage } from "./messages.js";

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
/** The client's own limit on bytes leaves out the framing, and it can overshoot a count. Both stay far from 512 KiB. */
const ACKS_PER_REQUEST = 500;
/** The batcher holds a message's room until its ack is answered. */
const ACK_WAIT_MS = 20;

/** Reads a subscription by streaming pull. The client keeps messages leased for up to an hour. */
export async function openPubSubSource(options: PubSubSourceOptions): Promise<Source> {
  checkOptions(options, ["project", "subscription", "maxLeased", "maxLeasedBytes", "client", "onNotice"]);
  requireText(options.project, "project");
  requireText(options.subscription, "subscription");
  const maxMessages = parseCount(options.maxLeased ?? 20_000, "maxLeased", 1);
  const maxBytes = parseCount(options.maxLeasedBytes ?? 256 * 2 ** 20, "maxLeasedBytes", 1);
  const { PubSub, Duration } = await import("@google-cloud/pubsub").catch(explainMissing("@google-cloud/pubsub"));
  throwIfAborted(options.signal);
  const inbox = new Inbox<Message<RawRecord>>();
  const acks = new Acks();
  const deliveries = new Deliveries(options.subscription, acks);
  const order = new ArrivalOrder((delivered) => {
    if (deliveries.wasAcked(delivered)) void acks.send(delivered);
    else inbox.push(new PubSubMessage(delivered, deliveries));
  });
  const watch = (call: Call): Call => {
    if (!call.methodDefinition.path.endsWith("/StreamingPull")) return acks.watch(call);
    call.call.on("data", ({ subscriptionProperties, receivedMessages }) => {
      if (subscriptionProperties) acks.isExactlyOnce = subscriptionProperties.exactlyOnceDeliveryEnabled === true;
      if (acks.isExactlyOnce) order.note(receivedMessages ?? []);
    });
    return call;
  };
  const client = new PubSub({
    projectId: options.project,
    ...options.client,
    "grpc.callInvocationTransformer": watch,
  } as ClientConfig);
  const subscription = client.subscription(options.subscription, {
    flowControl: { maxMessages, maxBytes },
    // The service applies flow control to each stream, so more streams would multiply the limits.
    streamingOptions: { maxStreams: 1 },
    batching: { maxMessages: ACKS_PER_REQUEST, maxMilliseconds: ACK_WAIT_MS },
    closeOptions: { timeout: Duration.from({ seconds: CLOSE_SECONDS }) },
  });

  const fail = (cause: unknown): void => {
    const code = CODE_BY_GRPC_STATUS[(cause as { code: number }).code] ?? "SOURCE_FAILED";
    inbox.end(new MillraceError(code, `cannot read ${options.subscription}: ${messageOf(cause)}`, { cause }));
  };
  subscription.on("error", fail);
  // The client reports the error that closed it, if there is one, in the same turn.
  subscription.on("close", () => {
    acks.close();
    setImmediate(fail, "the stream closed");
  });
  subscription.on("debug", ({ message, error }) => {
    const { ackIds, details } = (error ?? {}) as { ackIds?: string[]; details?: string };
    if (!ackIds) return;
    if (message.startsWith('Failed to "ack"')) {
      acks.settle(ackIds, new Error(details, { cause: error }));
    } else {
      const notice = `cannot renew or hand back ${ackIds.length} messages of ${options.subscription}: ${details}`;
      tell(options.onNotice, { kind: "server-error", message: notice });
    }
  });

  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => {
    inbox.end();
    for (const timer of deliveries.delayedNacks) clearTimeout(timer);
    // Closing sends the acks that the client has gathered, and nacks the rest.
    closed ??= subscription.close().then(() => client.close());
    return closed;
  };
  return {
    [Symbol.asyncIterator]: () => {
      if (!inbox.ended && subscription.listenerCount("message") === 0) subscription.on("message", order.receive);
      return inbox.pages();
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
