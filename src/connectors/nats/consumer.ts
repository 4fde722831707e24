import type { ConsumerConfig, ConsumerInfo, JetStreamManager } from "@nats-io/jetstream";
import { invalidOption, messageOf } from "../../common/errors.js";
import { tell } from "../../common/tell.js";
import type { OpenOptions } from "../types.js";

const CONSUMER_NOT_FOUND = 10014;
const MAX_ACK_PENDING_EXCEEDED = 10121;
/** The server's own default, 1,000, would allow one batch at a time. */
const MAX_ACK_PENDING = 100_000;
const FEW_ACK_PENDING = 2000;

interface Wanted extends OpenOptions {
  stream: string;
  consumer: string;
  peek?: boolean;
}

/** Finds or creates the durable consumer; for peeking, a passing copy of it that leaves its state alone. */
export async function bindConsumer(manager: JetStreamManager, wanted: Wanted): Promise<ConsumerInfo> {
  const { stream, consumer: name, peek, onNotice } = wanted;
  const add = (config: Partial<ConsumerConfig>, limit = MAX_ACK_PENDING): Promise<ConsumerInfo> =>
    manager.consumers.add(stream, { ack_policy: "explicit", max_ack_pending: limit, ...config }).catch((error) => {
      // The server, the account and the stream may each have a limit, and the error names one of them.
      const allowed = Number(/\d+$/.exec(messageOf(error))?.[0]);
      if (error.code === MAX_ACK_PENDING_EXCEEDED && allowed < limit) return add(config, allowed);
      throw error;
    });
  let info = await manager.consumers.info(stream, name).catch((error: { code?: number }) => {
    if (error.code !== CONSUMER_NOT_FOUND) throw error;
  });

  if (info && (info.config.ack_policy !== "explicit" || info.config.deliver_subject)) {
    throw invalidOption(`the consumer ${name} must be a pull consumer with explicit acks, or messages could be lost`);
  }
  if (info?.config.headers_only) {
    throw invalidOption(`the consumer ${name} is headers_only, so it delivers no message's data`);
  }
  if (peek) {
    const { filter_subject, filter_subjects } = info?.config ?? {};
    const opt_start_seq = (info?.ack_floor.stream_seq ?? 0) + 1;
    const filters = filter_subjects ? { filter_subjects } : { filter_subject };
    info = await add({ ...filters, deliver_policy: "by_start_sequence", opt_start_seq });
  } else if (!info) {
    info = await add({ durable_name: name });
    tell(onNotice, { kind: "created", message: `created the consumer ${name}, which reads ${stream} from its start` });
  }
  const { max_ack_pending: limit = -1 } = info.config;
  if (limit > 0 && limit < FEW_ACK_PENDING) {
    tell(onNotice, {
      kind: "low-limit",
      message: `the consumer ${name} allows ${limit} unacked messages; raise max_ack_pending if batches do not fill`,
    });
  }
  return info;
}
