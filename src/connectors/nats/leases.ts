import { setImmediate } from "node:timers/promises";
import type { Msg, NatsConnection } from "@nats-io/transport-node";
import type { Message } from "../../batch/types.js";
import type { MillraceError } from "../../common/errors.js";
import { type Provenance, RawRecord } from "../raw-record.js";

/** Messages are tracked in groups, so that an ack costs a decrement rather than a look-up. */
const GROUP_SIZE = 256;
const CHECKS_PER_LEASE = 4;
const [ACK, NAK, IN_PROGRESS] = ["+ACK", "-NAK", "+WPI"].map((answer) => Buffer.from(answer));

class Group {
  readonly messages: NatsMessage[] = [];
  unsettled = 0;
  /** Whether it was already there at the last check. */
  isOld = false;
}

class NatsMessage implements Message<RawRecord>, Provenance {
  readonly data: RawRecord;
  readonly #message: Msg;
  readonly #leases: Leases;
  readonly #group: Group;
  #isSettled = false;

  constructor(message: Msg, leases: Leases, group: Group) {
    this.data = new RawRecord(message.data, this);
    this.#message = message;
    this.#leases = leases;
    this.#group = group;
  }

  /** The time tells apart streams that were made again under one name. */
  get id(): string {
    const { stream, sequence, nanoseconds } = placeOf(this.#message);
    return `${nanoseconds}-${sequence}-${stream}`;
  }

  get origin(): string {
    const { stream, sequence } = placeOf(this.#message);
    return `${stream}, message ${sequence}`;
  }

  ack(): Promise<void> {
    return this.#settle(ACK);
  }

  nack(_error?: unknown, delayMs?: number): Promise<void> {
    return this.#settle(delayMs ? `${NAK} {"delay":${Math.round(delayMs * 1e6)}}` : NAK);
  }

  renew(): void {
    if (!this.#isSettled) this.#message.respond(IN_PROGRESS);
  }

  #settle(answer: Uint8Array | string): Promise<void> {
    if (!this.#isSettled) {
      this.#isSettled = true;
      this.#leases.release(this.#group);
      this.#message.respond(answer);
    }
    return this.#leases.confirm();
  }
}

/** The reply subject is $JS.ACK.[domain.account.]stream.consumer.deliveries.sequence.delivery.time.pending[.more]. */
function placeOf({ reply = "" }: Msg) {
  const tokens = reply.split(".");
  const [stream, , , sequence, , nanoseconds] = tokens.slice(tokens.length === 9 ? 2 : 4);
  return { stream, sequence, nanoseconds };
}

/** Keeps unsettled messages from being delivered again, however long the sink takes. */
export class Leases {
  /** Set once the server has refused something that this connection sent. */
  failure: MillraceError | undefined;
  readonly #groups = new Set<Group>();
  readonly #connection: NatsConnection;
  readonly #timer: NodeJS.Timeout;
  #newest: Group | undefined;
  #roundTrip: Promise<void> | undefined;

  constructor(connection: NatsConnection, leaseMs: number) {
    this.#connection = connection;
    this.#timer = setInterval(() => this.#renew(), Math.min(leaseMs / CHECKS_PER_LEASE, 60_000)).unref();
  }

  hold(delivered: Msg): NatsMessage {
    let group = this.#newest;
    if (!group || group.unsettled === 0 || group.messages.length === GROUP_SIZE) {
      group = this.#newest = new Group();
      this.#groups.add(group);
    }
    const message = new NatsMessage(delivered, this, group);
    group.messages.push(message);
    group.unsettled++;
    return message;
  }

  release(group: Group): void {
    if (--group.unsettled === 0) this.#groups.delete(group);
  }

  /** Resolves once the server has taken what was sent so far: all the calls of one turn share a round trip. */
  confirm(): Promise<void> {
    return this.#roundTrip ?? this.#startRoundTrip();
  }

  /** Nacks whatever is unsettled. */
  close(): void {
    clearInterval(this.#timer);
    this.#forEach((message) => message.nack(), [...this.#groups]);
    this.#groups.clear();
  }

  #startRoundTrip(): Promise<void> {
    this.#roundTrip = Promise.resolve().then(async () => {
      this.#roundTrip = undefined;
      await this.#connection.flush();
      // A refusal arrives before the flush ends, but the client passes it on by an iterator.
      await setImmediate();
      if (this.failure) throw this.failure;
    });
    // A caller need not wait for the confirmation.
    this.#roundTrip.catch(() => {});
    return this.#roundTrip;
  }

  #renew(): void {
    const old = [...this.#groups].filter((group) => group.isOld);
    this.#forEach((message) => message.renew(), old);
    for (const group of this.#groups) group.isOld = true;
  }

  #forEach(send: (message: NatsMessage) => unknown, groups: Group[]): void {
    if (this.#connection.isClosed()) return;
    for (const group of groups) for (const message of group.messages) send(message);
  }
}
