import type { Message as Delivered } from "@google-cloud/pubsub";
import type { Message } from "../../batch/types.js";
import type { MillraceError } from "../../common/errors.js";
import { type Provenance, RawRecord } from "../raw-record.js";
import type { Acks } from "./acks.js";

/** The unsettled messages of one ordering key. Once one is nacked, the service delivers all the later ones again. */
interface KeyGroup {
  unsettled: number;
  wasNacked: boolean;
}

/** What the messages of one subscription share. */
export class Deliveries {
  readonly groups = new Map<string, KeyGroup>();
  readonly delayedNacks = new Set<NodeJS.Timeout>();

  constructor(
    readonly subscription: string,
    readonly acks: Acks,
  ) {}
}

export class PubSubMessage implements Message<RawRecord>, Provenance {
  readonly data: RawRecord;
  readonly orderingKey: string;
  readonly #delivered: Delivered;
  readonly #deliveries: Deliveries;
  readonly #group: KeyGroup | undefined;
  #isSettled = false;

  constructor(delivered: Delivered, deliveries: Deliveries) {
    this.data = new RawRecord(delivered.data, this);
    this.orderingKey = delivered.orderingKey ?? "";
    this.#delivered = delivered;
    this.#deliveries = deliveries;
    if (!this.orderingKey) return;
    this.#group = deliveries.groups.get(this.orderingKey) ?? { unsettled: 0, wasNacked: false };
    this.#group.unsettled++;
    deliveries.groups.set(this.orderingKey, this.#group);
  }

  get id(): string {
    return `${this.#delivered.id}-${this.#deliveries.subscription}`;
  }

  get origin(): string {
    return `${this.#deliveries.subscription}, message ${this.#delivered.id}`;
  }

  get followsNacked(): boolean {
    return this.#group?.wasNacked ?? false;
  }

  ack(): Promise<unknown> | undefined {
    return this.#settle(false) ? this.#deliveries.acks.send(this.#delivered) : undefined;
  }

  nack(error?: MillraceError, delayMs?: number): void {
    // An invalid row will never be written, so the rows after it need not wait for it.
    if (!this.#settle(error?.code !== "BAD_RECORD")) return;
    if (!delayMs) {
      this.#delivered.nack();
      return;
    }
    // Pub/Sub has no nack with a delay, so the message stays leased until the delay is over.
    const { delayedNacks } = this.#deliveries;
    const timer = setTimeout(() => {
      delayedNacks.delete(timer);
      this.#delivered.nack();
    }, delayMs);
    delayedNacks.add(timer);
  }

  /** Returns false if the message was settled already. */
  #settle(holdsBackLater: boolean): boolean {
    if (this.#isSettled) return false;
    this.#isSettled = true;
    const group = this.#group;
    if (!group || group.wasNacked) return true;
    group.wasNacked = holdsBackLater;
    if (--group.unsettled === 0 || holdsBackLater) this.#deliveries.groups.delete(this.orderingKey);
    return true;
  }
}
