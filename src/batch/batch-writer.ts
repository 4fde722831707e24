import { MillraceError, messageOf } from "../common/errors.js";
import { tell } from "../common/tell.js";
import type { Acknowledger } from "./acknowledger.js";
import type { Batch } from "./batch-queue.js";
import { InvalidRowsError } from "./invalid-rows-error.js";
import type { Tally } from "./metrics.js";
import { PermanentError } from "./permanent-error.js";
import type { Settings } from "./settings.js";
import type { DeadLetter, Message } from "./types.js";
import type { Waits } from "./waits.js";

/** The state of one batch on its way to the sink. */
interface Delivery<Row> {
  readonly key: unknown;
  readonly hasOrderingKeys: boolean;
  /** Acks and nacks under way, which need no worker. */
  readonly settling: Promise<void>[];
  readonly invalid: Message<Row>[];
  /** One for each of `invalid`. */
  readonly letters: DeadLetter<Row>[];
}

/** Takes batches to the sink: retries passing faults, finds invalid rows, and starts every message's ack or nack. */
export class BatchWriter<Row> {
  #backingOff = 0;
  #lastAttemptFailed = false;
  #writes = 0;
  #idPrefix: string | undefined;

  constructor(
    private readonly settings: Settings<Row>,
    private readonly waits: Waits,
    private readonly tally: Tally,
    private readonly acknowledger: Acknowledger<Row>,
  ) {}

  get sinkIsFailing(): boolean {
    return this.#backingOff > 0 || this.#lastAttemptFailed;
  }

  /** Never rejects. */
  async deliver({ messages, partition, refusal }: Batch<Row>): Promise<Delivery<Row>> {
    const hasOrderingKeys = partition.isOrdered && !this.settings.key;
    const key = hasOrderingKeys ? undefined : partition.key;
    const delivery: Delivery<Row> = { key, hasOrderingKeys, settling: [], invalid: [], letters: [] };
    if (refusal) this.#markInvalid(delivery, messages[0], refusal);
    else await this.#write(delivery, messages);
    if (delivery.invalid.length > 0) await this.#handOverInvalid(delivery);
    return delivery;
  }

  async #write(delivery: Delivery<Row>, given: Message<Row>[]): Promise<void> {
    const messages = delivery.hasOrderingKeys ? this.#nackOutOfTurn(delivery, given) : given;
    if (messages.length === 0) return;
    const { write } = this.settings;
    this.#idPrefix ??= crypto.randomUUID();
    const batchId = `${this.#idPrefix}-${this.#writes++}`;
    const error = await this.#persist("the write", async (signal, attempt) => {
      const startMs = performance.now();
      try {
        // Each attempt gets an array of its own, as a sink may sort or empty it.
        await write(rowsOf(messages), { signal, key: delivery.key, attempt, batchId });
      } finally {
        this.tally.time("write", startMs);
      }
    });
    if (!error) delivery.settling.push(this.acknowledger.ack(messages));
    else if (error instanceof InvalidRowsError) await this.#isolate(delivery, messages, error);
    else {
      // No attempts were waited out, so without a delay the queue would use up its deliveries at once.
      const delayMs = error instanceof PermanentError ? this.settings.nackDelayMs : 0;
      delivery.settling.push(this.acknowledger.nack(messages, () => error, delayMs));
    }
  }

  /** Nacks the messages that would overtake one which the queue has yet to deliver again, and returns the others. */
  #nackOutOfTurn({ settling }: Delivery<Row>, messages: Message<Row>[]): Message<Row>[] {
    const outOfTurn = messages.filter((message) => message.followsNacked);
    if (outOfTurn.length === 0) return messages;
    const others = messages.filter((message) => !message.followsNacked);
    const error = new MillraceError("WRITE_FAILED", "an earlier message with the same ordering key was not written");
    settling.push(this.acknowledger.nack(outOfTurn, () => error));
    return others;
  }

  async #isolate(delivery: Delivery<Row>, messages: Message<Row>[], cause: InvalidRowsError): Promise<void> {
    const reasons = new Map(cause.rows.map(({ index, reason }) => [index, reason]));
    const others = messages.filter((_, index) => !reasons.has(index));
    const namesRealRows = reasons.size > 0 && others.length + reasons.size === messages.length;
    if (namesRealRows) {
      messages.forEach((message, index) => {
        if (!reasons.has(index)) return;
        const error = new MillraceError("BAD_RECORD", reasons.get(index) ?? cause.message, { cause });
        this.#markInvalid(delivery, message, error);
      });
      if (others.length === 0) return;
      if (cause.othersWritten) delivery.settling.push(this.acknowledger.ack(others));
      else await this.#write(delivery, others);
    } else if (messages.length === 1) {
      this.#markInvalid(delivery, messages[0], cause);
    } else {
      // One half after the other, to keep the order of rows.
      const half = messages.length >> 1;
      await this.#write(delivery, messages.slice(0, half));
      await this.#write(delivery, messages.slice(half));
    }
  }

  #markInvalid(delivery: Delivery<Row>, message: Message<Row>, error: MillraceError): void {
    const letter = { data: message?.data, error };
    delivery.invalid.push(message);
    delivery.letters.push(letter);
    this.tally.counts.invalid++;
    tell(this.settings.onInvalid, letter);
  }

  async #handOverInvalid({ invalid, letters, settling }: Delivery<Row>): Promise<void> {
    const { deadLetter, nackDelayMs } = this.settings;
    const failure =
      deadLetter && (await this.#persist("the dead letter", (signal) => deadLetter([...letters], { signal })));
    if (deadLetter && !failure) {
      this.tally.counts.deadLettered += invalid.length;
      settling.push(this.acknowledger.ack(invalid));
    } else {
      settling.push(this.acknowledger.nack(invalid, (index) => failure ?? letters[index].error, nackDelayMs));
    }
  }

  /** Tries until the work is done, its rows are refused, or attempts or time run out. Returns the error, if any. */
  async #persist(
    what: string,
    work: (signal: AbortSignal, attempt: number) => unknown,
  ): Promise<MillraceError | undefined> {
    const { waits } = this;
    const { timeoutMs, attempts, minDelayMs, maxDelayMs, onError } = this.settings;
    let attempt = 1;
    let delayMs = minDelayMs;
    try {
      while (!waits.ended) {
        try {
          await waits.within(timeoutMs, what, (signal) => work(signal, attempt));
          this.#lastAttemptFailed = false;
          return undefined;
        } catch (cause) {
          if (waits.ended) break;
          this.#lastAttemptFailed = !(cause instanceof InvalidRowsError);
          if (cause instanceof InvalidRowsError) return cause;
          const error = asWriteError(what, cause);
          const willRetry = attempt < attempts && !(error instanceof PermanentError);
          this.tally.counts.faults++;
          tell(onError, error, { willRetry });
          if (!willRetry) return error;
        }
        if (attempt++ === 1) this.#backingOff++;
        // Jitter keeps workers, and loaders, that failed together from coming back together.
        await waits.pause(Math.min(delayMs, maxDelayMs) * (0.5 + Math.random() / 2));
        delayMs *= 2;
      }
      return waits.ended;
    } finally {
      if (attempt > 1) this.#backingOff--;
    }
  }
}

function rowsOf<Row>(messages: readonly Message<Row>[]): Row[] {
  const rows = new Array<Row>(messages.length);
  for (let index = 0; index < messages.length; index++) rows[index] = messages[index].data;
  return rows;
}

function asWriteError(what: string, cause: unknown): MillraceError {
  // To a source, a nack with BAD_RECORD says that this very message is invalid.
  if (cause instanceof MillraceError && cause.code !== "BAD_RECORD") return cause;
  return new MillraceError("WRITE_FAILED", `${what} failed: ${messageOf(cause)}`, { cause });
}
