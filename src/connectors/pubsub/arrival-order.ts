// With exactly-once delivery the client hands a message over once its lease is confirmed, and those answers come in
// any order. So the order of each key's messages is noted from the stream itself, and put back.
import type { Message as Delivered, protos } from "@google-cloud/pubsub";

/** The client drops a message whose lease is refused, and another loader may get it. */
const GIVE_UP_MS = 60_000;

/** The messages of one ordering key that are not passed on yet. */
interface Waiting {
  /** By message id, in the order of the stream. */
  readonly arrivals: Map<string, { readonly ackId: string; delivered?: Delivered }>;
  readonly timer: NodeJS.Timeout;
}

export class ArrivalOrder {
  readonly #waiting = new Map<string, Waiting>();

  constructor(private readonly passOn: (delivered: Delivered) => void) {}

  note(received: readonly protos.google.pubsub.v1.IReceivedMessage[]): void {
    for (const { ackId, message } of received) {
      if (!ackId || !message?.orderingKey || !message.messageId) continue;
      const { arrivals } = this.#waiting.get(message.orderingKey) ?? this.#startWaiting(message.orderingKey);
      // A message that comes again keeps its place, and only its newest ack id is valid.
      arrivals.get(message.messageId)?.delivered?.nack();
      arrivals.set(message.messageId, { ackId });
    }
  }

  readonly receive = (delivered: Delivered): void => {
    const key = delivered.orderingKey ?? "";
    const waiting = this.#waiting.get(key);
    const arrival = waiting?.arrivals.get(delivered.id);
    if (!waiting || !arrival) {
      this.passOn(delivered);
    } else if (arrival.ackId === delivered.ackId) {
      arrival.delivered = delivered;
      this.#advance(key, waiting);
    } else {
      delivered.nack();
    }
  };

  #startWaiting(key: string): Waiting {
    const giveUp = (): void => {
      this.#waiting.delete(key);
      for (const { delivered } of waiting.arrivals.values()) delivered?.nack();
    };
    const waiting: Waiting = { arrivals: new Map(), timer: setTimeout(giveUp, GIVE_UP_MS).unref() };
    this.#waiting.set(key, waiting);
    return waiting;
  }

  #advance(key: string, { arrivals, timer }: Waiting): void {
    for (const [id, { delivered }] of arrivals) {
      if (!delivered) return;
      arrivals.delete(id);
      timer.refresh();
      this.passOn(delivered);
    }
    clearTimeout(timer);
    this.#waiting.delete(key);
  }
}
