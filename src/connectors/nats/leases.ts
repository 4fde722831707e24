import type { JsMsg } from "@nats-io/jetstream";
import type { NatsConnection } from "@nats-io/transport-node";
import type { Message } from "../../batch/types.js";
import { type Provenance, RawRecord } from "../raw-record.js";

/** Messages are tracked in groups, so that an ack costs a decrement rather than a look-up. */
const GROUP_SIZE = 256;
const CHECKS_PER_LEASE = 4;

class Group {
  readonly messages: JsMsg[] = [];
  unsettled = 0;
  /** Whether it was already there at the last check. */
  isOld = false;
}

class NatsMessage implements Message<RawRecord>, Provenance {
  readonly data: RawRecord;
  readonly #message: JsMsg;
  readonly #leases: Leases;
  readonly #group: Group;

  constructor(message: JsMsg, leases: Leases, group: Group) {
    this.data = new RawRecord(message.data, this);
    this.#message = message;
    this.#leases = leases;
    this.#group = group;
  }

  /** The time tells apart streams that were made again under one name. */
  get id(): string {
    return `${this.#message.timestampNanos}-${this.#message.seq}-${this.#message.info.stream}`;
  }

  get origin(): string {
    return `${this.#message.info.stream}, message ${this.#message.seq}`;
  }

  ack(): Promise<void> {
    this.#message.ack();
    return this.#leases.release(this.#group);
  }

  nack(_error: unknown, delayMs?: number): Promise<void> {
    this.#message.nak(delayMs);
    return this.#leases.release(this.#group);
  }
}

/** Keeps unsettled messages from being delivered again, however long the sink takes. */
export class Leases {
  readonly #groups = new Set<Group>();
  readonly #connection: NatsConnection;
  readonly #timer: NodeJS.Timeout;
  #newest: Group | undefined;
  #roundTrip: Promise<void> | undefined;

  constructor(connection: NatsConnection, leaseMs: number) {
    this.#connection = connection;
    this.#timer = setInterval(() => this.#renew(), Math.min(leaseMs / CHECKS_PER_LEASE, 60_000)).unref();
  }

  hold(message: JsMsg): Message<RawRecord> {
    let group = this.#newest;
    if (!group || group.unsettled === 0 || group.messages.length === GROUP_SIZE) {
      group = this.#newest = new Group();
      this.#groups.add(group);
    }
    group.messages.push(message);
    group.unsettled++;
    return new NatsMessage(message, this, group);
  }

  /** Resolves once the server has read the ack or nack: all those of one turn share a round trip. */
  release(group: Group): Promise<void> {
    if (--group.unsettled === 0) this.#groups.delete(group);
    return this.#roundTrip ?? this.#startRoundTrip();
  }

  /** Nacks whatever is unsettled; the client ignores the call on a message that is settled. */
  close(): void {
    clearInterval(this.#timer);
    this.#forEach((message) => message.nak(), [...this.#groups]);
    this.#groups.clear();
  }

  #startRoundTrip(): Promise<void> {
    this.#roundTrip = Promise.resolve().then(() => {
      this.#roundTrip = undefined;
      return this.#connection.flush();
    });
    // A caller need not wait for the confirmation.
    this.#roundTrip.catch(() => {});
    return this.#roundTrip;
  }

  #renew(): void {
    const old = [...this.#groups].filter((group) => group.isOld);
    this.#forEach((message) => message.working(), old);
    for (const group of this.#groups) group.isOld = true;
  }

  #forEach(send: (message: JsMsg) => void, groups: Group[]): void {
    if (this.#connection.isClosed()) return;
    for (const group of groups) for (const message of group.messages) send(message);
  }
}
