import { MillraceError, messageOf } from "../common/errors.js";
import { tell } from "../common/tell.js";
import type { Tally } from "./metrics.js";
import type { Settings } from "./settings.js";
import type { Message } from "./types.js";
import type { Waits } from "./waits.js";

/** How long the nacks sent at the deadline of `close` are waited for. */
const LAST_NACKS_MS = 1000;

/** Acks and nacks groups of messages. The promises that it returns never reject. */
export class Acknowledger<Row> {
  constructor(
    private readonly settings: Settings<Row>,
    private readonly waits: Waits,
    private readonly tally: Tally,
  ) {}

  async ack(messages: readonly Message<Row>[]): Promise<void> {
    const startMs = performance.now();
    this.tally.counts.acked += messages.length;
    const replies = ackEach(messages);
    if (replies.length > 0) await this.#confirm("ack", replies);
    this.tally.time("ack", startMs);
  }

  async nack(messages: readonly Message<Row>[], errorAt: (index: number) => MillraceError, delayMs = 0): Promise<void> {
    this.tally.counts.nacked += messages.length;
    const replies = messages.map(async (message, index) => message.nack(errorAt(index), delayMs));
    await this.#confirm("nack", replies);
  }

  async #confirm(verb: string, replies: unknown[]): Promise<void> {
    const { timeoutMs, onError } = this.settings;
    try {
      await this.waits.within(this.waits.ended ? LAST_NACKS_MS : timeoutMs, "the queue's answer", async () => {
        for (const reply of await Promise.allSettled(replies)) if (reply.status === "rejected") throw reply.reason;
      });
    } catch (cause) {
      this.tally.counts.ackFailures++;
      const error = new MillraceError("SOURCE_FAILED", `cannot ${verb}: ${messageOf(cause)}`, { cause });
      tell(onError, error, { willRetry: false });
    }
  }
}

/** Returns what is left to wait for. A source that confirms many acks at once returns one promise for them all. */
function ackEach<Row>(messages: readonly Message<Row>[]): unknown[] {
  const replies: unknown[] = [];
  let last: unknown;
  for (let index = 0; index < messages.length; index++) {
    try {
      const reply = messages[index].ack();
      if (typeof reply !== "object" || reply === last) continue;
      last = reply;
      replies.push(reply);
    } catch (error) {
      replies.push(Promise.reject(error));
    }
  }
  return replies;
}
