import type { Message as Delivered } from "@google-cloud/pubsub";
import type { Message } from "../../batch/types.js";
import type { MillraceError } from "../../common/errors.js";
import { type Provenance, RawRecord } from "../raw-record.js";
import type { Acks } from "./acks.js";

/** The unsettled messages of one ordering key. Once one is nacked, the service delivers all the later ones again. */
interface KeyGroup {
  unsettled: number;
  wasNacked: boolean;
  /** An invalid message is on its way back, so the group is kept for its `ackedIds`. */
  awaitsInvalid: boolean;
  readonly ackedIds: Set<string>;
}

/** A key that is never idle would keep every id. Forgetting them can only repeat rows, which any queue may do. */
const MAX_ACKED_IDS = 100_000;

const newGroup = (): KeyGroup => ({ unsettled: 0, wasNacked: false, awaitsInvalid: false, ackedIds: new Set() });

/** What the messages of one subscription share. */
export class Deliveries {
  readonly groups = new Map<string, KeyGroup>();
  readonly delayedNacks = new Set<NodeJS.Timeout>();

  constructor(
    readonly subscription: string,
    readonly acks: Acks,
  ) {}

  /** Whether it comes again only because it follows an invalid message, which it would do for as long as that does. */
  wasAcked({ orderingKey, id }: Delivered): boolean {
    return this.groups.get(orderingKey ?? "")?.ackedIds.has(id) ?? false;
  }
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
    this.#group = deliveries.groups.get(this.orderingKey) ?? newGroup();
    if (this.#group.unsettled++ === 0) this.#group.awaitsInvalid = false;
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
    return this.#settle("acked") ? this.#deliveries.acks.send(this.#delivered) : undefined;
  }

  nack(error?: MillraceError, delayMs?: number): void {
    if (!this.#settle(error?.code === "BAD_RECORD" ? "invalid" : "unwritten")) return;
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
  #settle(outcome: "acked" | "invalid" | "unwritten"): boolean {
    if (this.#isSettled) return false;
    this.#isSettled = true;
    const group = this.#group;
    if (!group || group.wasNacked) return true;
    if (group.ackedIds.size === MAX_ACKED_IDS) group.ackedIds.clear();
    if (outcome === "acked") group.ackedIds.add(this.#delivered.id);
    // An invalid row will never be written, so the rows after it need not wait for it.
    else if (outcome === "invalid") group.awaitsInvalid = true;
    else group.wasNacked = true;
    const isDone = --group.unsettled === 0 && !group.awaitsInvalid;
    if (isDone || group.wasNacked) this.#deliveries.groups.delete(this.orderingKey);
    return true;
  }
}
