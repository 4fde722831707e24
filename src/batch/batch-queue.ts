// A batch is open (taking rows), due (waiting for a worker), or both: one that is due by age alone goes on
// filling until a worker takes it, so a slow sink gets fewer, larger batches instead of a backlog of small ones.
import { MillraceError, messageOf } from "../common/errors.js";
import type { Settings } from "./settings.js";
import type { FlushReason, Message } from "./types.js";

/** The batches of one key, or of the ordering keys with one hash. */
class Partition<Row> {
  open: Batch<Row> | undefined = undefined;
  /** Whether one of its batches is ready or being written; in an ordered partition, the next ones wait in `behind`. */
  busy = false;
  readonly behind: Batch<Row>[] = [];

  constructor(
    readonly key: unknown,
    readonly isOrdered: boolean,
  ) {}
}

export class Batch<Row> {
  messages: Message<Row>[] = [];
  bytes = 0;
  reason: FlushReason | undefined = undefined;
  timer: NodeJS.Timeout | undefined = undefined;
  /** Set on a lone row whose key or size could not be found: it is invalid, and never reaches the sink. */
  refusal: MillraceError | undefined = undefined;
  /** For each reading with messages in this batch, its set of unsettled batches. */
  readonly owners: Set<Batch<Row>>[] = [];

  constructor(readonly partition: Partition<Row>) {}
}

const FULL: readonly (FlushReason | undefined)[] = ["count", "bytes", "pressure"];

/** Gathers messages into batches, and holds those until a worker is free. */
export class BatchQueue<Row> {
  /** Messages taken in and not yet settled. */
  pending = 0;
  #pendingBytes = 0;
  #openMessages = 0;
  readonly #partitions = new Map<unknown, Partition<Row>>();
  /** Oldest first. */
  readonly #open = new Set<Batch<Row>>();
  readonly #ready: Batch<Row>[] = [];
  readonly #readyAndPartial = new Set<Batch<Row>>();
  readonly #settings: Settings<Row>;
  readonly #onAged: () => void;

  constructor(settings: Settings<Row>, onAged: () => void) {
    this.#settings = settings;
    this.#onAged = onAged;
  }

  get hasRoom(): boolean {
    return this.pending < this.#settings.maxPending && this.#pendingBytes < this.#settings.maxPendingBytes;
  }

  /** Whether one more worker would have a full batch to write. */
  get hasFullBatch(): boolean {
    return this.#ready.length > this.#readyAndPartial.size;
  }

  /** Takes messages from `start` on while there is room, and returns the index of the first that it left. */
  admit(page: readonly Message<Row>[], start: number, owner: Set<Batch<Row>> | undefined): number {
    const { key, sizeOf } = this.#settings;
    const takesOneByOne = key || sizeOf || page[start]?.orderingKey !== undefined;
    let at = start;
    while (at < page.length && this.hasRoom) {
      if (takesOneByOne) this.#admitMeasured(page[at++], owner);
      else at = this.#admitRun(page, at, owner);
    }
    this.#relievePressure();
    return at;
  }

  /** Makes the open batches due: all of them, or those among `only`. */
  flush(reason: FlushReason, only: Iterable<Batch<Row>> = this.#open): void {
    for (const batch of only) if (this.#open.has(batch)) this.#seal(batch, reason);
  }

  take(): Batch<Row> | undefined {
    const batch = this.#ready.shift();
    if (!batch) return undefined;
    this.#readyAndPartial.delete(batch);
    this.#stopFilling(batch);
    return batch;
  }

  /** The sink has finished with this batch, so the next of its key may go. */
  advance({ partition }: Batch<Row>): void {
    if (!partition.isOrdered) return;
    const next = partition.behind.shift();
    partition.busy = next !== undefined;
    if (next) this.#pushReady(next);
    else if (!partition.open) this.#partitions.delete(partition.key);
  }

  /** Every message of this batch is settled. */
  release(batch: Batch<Row>): void {
    this.pending -= batch.messages.length;
    this.#pendingBytes -= batch.bytes;
    for (const owner of batch.owners) owner.delete(batch);
    this.#relievePressure();
  }

  /** With no key and no sizes, messages are copied a run at a time and never looked at. */
  #admitRun(page: readonly Message<Row>[], start: number, owner: Set<Batch<Row>> | undefined): number {
    const { maxItems, maxPending } = this.#settings;
    const batch = this.#openBatch(undefined);
    const { messages } = batch;
    const count = Math.min(page.length - start, maxItems - messages.length, maxPending - this.pending);
    const end = start + count;
    if (messages.length === 0) batch.messages = page.slice(start, end);
    else for (let at = start; at < end; at++) messages.push(page[at]);
    this.#count(batch, count, 0, owner);
    return end;
  }

  #admitMeasured(message: Message<Row>, owner: Set<Batch<Row>> | undefined): void {
    const { key: keyOf, sizeOf, maxBytes } = this.#settings;
    let key: unknown;
    let bytes = 0;
    try {
      if (keyOf) key = keyOf(message.data);
      // A partition for each ordering key would make a batch of each, and there may be millions.
      else if (message.orderingKey) key = hashOf(message.orderingKey) % this.#settings.maxWorkers;
      if (sizeOf) bytes = Math.ceil(sizeOf(message.data));
      if (!(bytes >= 0 && bytes < Infinity)) throw new RangeError(`sizeOf returned ${bytes}`);
    } catch (cause) {
      this.#refuse(message, new MillraceError("BAD_RECORD", messageOf(cause), { cause }), owner);
      return;
    }
    let batch = this.#openBatch(key);
    if (batch.bytes + bytes > maxBytes && batch.messages.length > 0) {
      this.#seal(batch, "bytes");
      batch = this.#openBatch(key);
    }
    batch.messages.push(message);
    this.#count(batch, 1, bytes, owner);
  }

  #refuse(message: Message<Row>, refusal: MillraceError, owner: Set<Batch<Row>> | undefined): void {
    const batch = new Batch<Row>(new Partition(undefined, false));
    batch.messages.push(message);
    batch.refusal = refusal;
    this.pending++;
    own(batch, owner);
    this.#pushReady(batch);
  }

  #count(batch: Batch<Row>, count: number, bytes: number, owner: Set<Batch<Row>> | undefined): void {
    this.pending += count;
    this.#openMessages += count;
    this.#pendingBytes += bytes;
    batch.bytes += bytes;
    own(batch, owner);
    if (batch.messages.length >= this.#settings.maxItems) this.#seal(batch, "count");
    else if (batch.bytes >= this.#settings.maxBytes) this.#seal(batch, "bytes");
    else batch.timer ??= this.#startAging(batch);
  }

  #startAging(batch: Batch<Row>): NodeJS.Timeout {
    return setTimeout(() => {
      this.#makeDue(batch, "age");
      this.#onAged();
    }, this.#settings.maxWaitMs);
  }

  #openBatch(key: unknown): Batch<Row> {
    let partition = this.#partitions.get(key);
    if (!partition) {
      partition = new Partition(key, key !== undefined || this.#settings.key !== undefined);
      this.#partitions.set(key, partition);
    }
    if (!partition.open) {
      partition.open = new Batch(partition);
      this.#open.add(partition.open);
    }
    return partition.open;
  }

  /** With no room, open batches cannot fill. Once they hold most of what is pending, waiting only idles the sink. */
  #relievePressure(): void {
    if (this.hasRoom) return;
    for (const batch of this.#open) {
      if (this.#openMessages * 2 <= this.pending) return;
      this.#seal(batch, "pressure");
    }
  }

  #seal(batch: Batch<Row>, reason: FlushReason): void {
    this.#stopFilling(batch);
    this.#makeDue(batch, reason);
  }

  #stopFilling(batch: Batch<Row>): void {
    if (!this.#open.delete(batch)) return;
    clearTimeout(batch.timer);
    batch.partition.open = undefined;
    this.#openMessages -= batch.messages.length;
  }

  #makeDue(batch: Batch<Row>, reason: FlushReason): void {
    const { partition } = batch;
    const wasDue = batch.reason !== undefined;
    batch.reason = reason;
    if (wasDue) {
      if (FULL.includes(reason)) this.#readyAndPartial.delete(batch);
    } else if (partition.busy) {
      partition.behind.push(batch);
    } else {
      partition.busy = partition.isOrdered;
      this.#pushReady(batch);
    }
  }

  #pushReady(batch: Batch<Row>): void {
    this.#ready.push(batch);
    if (!FULL.includes(batch.reason)) this.#readyAndPartial.add(batch);
  }
}

function hashOf(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 8;
}

function own<Row>(batch: Batch<Row>, owner: Set<Batch<Row>> | undefined): void {
  if (!owner || batch.owners.includes(owner)) return;
  batch.owners.push(owner);
  owner.add(batch);
}
