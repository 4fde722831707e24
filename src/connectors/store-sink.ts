import { checkOptions } from "../common/check-options.js";
import { invalidOption, MillraceError } from "../common/errors.js";
import type { NewEvent, Store } from "../store/index.js";
import { MAX_EVENT_BYTES, topicProblem } from "../store/stage.js";
import { jsonTextOf, parseJson, requiredField } from "./exact-json.js";
import { requireText } from "./opening.js";
import { RawRecord } from "./raw-record.js";
import { encodeEach, throwIfRefused } from "./refusals.js";
import type { Sink, SinkContext, SinkRow } from "./types.js";

export interface StoreSinkOptions {
  /** A folder, which the sink opens and closes, or an open store, which it leaves open. */
  store: string | Store;
  /** Default "events". */
  topic?: string;
  /** The top-level field that names each event's topic. */
  topicField?: string;
}

/** Appends each row to the event store, byte for byte. */
export async function openStoreSink(options: StoreSinkOptions): Promise<Sink> {
  checkOptions(options, ["store", "topic", "topicField"]);
  const { store, topic, topicField } = options;
  if (typeof store !== "object") requireText(store, "the store's folder");
  if (topic !== undefined && topicField !== undefined) throw invalidOption("give a topic or a topic field, not both");
  const problem = topic !== undefined && topicProblem(topic);
  if (problem) throw invalidOption(problem);
  return new StoreSink(store, topic ?? "events", topicField);
}

class StoreSink implements Sink {
  /** One write at a time keeps events in the order of their source. */
  readonly batching = { workers: 1 };
  /** An append cannot be cancelled, so the retry of one that timed out waits for it instead of repeating it. */
  readonly #appends = new Map<string | undefined, Promise<unknown>>();
  #opening: Promise<Store> | undefined;
  #isClosed = false;

  constructor(
    private readonly store: string | Store,
    private readonly topic: string,
    private readonly topicField: string | undefined,
  ) {}

  readonly prepare = async (): Promise<Store> => {
    const { store } = this;
    if (this.#isClosed) throw new MillraceError("CLOSED", "the store sink is closed");
    if (typeof store !== "string") return store;
    this.#opening ??= import("../store/index.js").then(({ openStore }) => openStore(store));
    return this.#opening.catch((error: unknown) => {
      this.#opening = undefined;
      throw error;
    });
  };

  readonly write = async (rows: readonly SinkRow[], { signal, batchId }: SinkContext = {}): Promise<void> => {
    const events: NewEvent[] = [];
    const refused = encodeEach(rows, (row) => events.push(this.#eventOf(row)));
    const append = this.#appends.get(batchId) ?? this.prepare().then((store) => store.append(events));
    if (batchId) this.#appends.set(batchId, append);
    await append.catch((error: unknown) => {
      this.#appends.delete(batchId);
      throw error;
    });
    if (!signal?.aborted) this.#appends.delete(batchId);
    throwIfRefused(refused);
  };

  readonly check = async (rows: readonly SinkRow[]): Promise<void> => {
    throwIfRefused(encodeEach(rows, (row) => this.#eventOf(row)));
  };

  async close(): Promise<void> {
    this.#isClosed = true;
    await (await this.#opening?.catch(() => undefined))?.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #eventOf(row: SinkRow): NewEvent {
    const data = row instanceof RawRecord ? row.bytes : Buffer.from(jsonTextOf(row));
    if (data.length > MAX_EVENT_BYTES) {
      throw new MillraceError("LIMIT_EXCEEDED", `an event takes at most ${MAX_EVENT_BYTES} bytes`);
    }
    if (this.topicField === undefined) {
      if (row instanceof RawRecord) parseJson(row.text());
      return { topic: this.topic, data };
    }
    const topic = requiredField(row, this.topicField);
    const problem = topicProblem(topic);
    if (problem) throw new MillraceError("BAD_RECORD", problem);
    return { topic, data };
  }
}
