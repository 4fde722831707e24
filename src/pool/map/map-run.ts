import { Change } from "../../common/change.js";
import { MillraceError, throwIfAborted } from "../../common/errors.js";
import type { AnyIterable } from "../../common/iterables.js";
import type { Executor, Job, TaskReference } from "../executor.js";
import { failureError } from "../failure-error.js";
import type { CommonOptions } from "../options.js";
import type { Group, GroupResult, ItemEvent, MapSetup } from "../protocol.js";
import { ItemReader, MAX_GROUP_BYTES } from "./item-reader.js";
import { weigh } from "./weigh.js";

const MAX_GROUP_ITEMS = 2048;
const GROWTH = 8;
/** How long a group should run for its message to be worth sending, to a thread and over a network. */
const LOCAL_GROUP_MS = 4;
const REMOTE_GROUP_MS = 100;
/** A group that takes this many times as long sends the rest of its items back, to be shared out again. */
const OVERRUN = 5;
/** How far each worker may get ahead of the consumer; and, while the consumer waits on a slow item, at least how far. */
const GROUPS_AHEAD = 4;
const ITEMS_AHEAD_OF_SLOW_ITEM = 32;

interface MapJob<Item, Event> extends CommonOptions<Item, Event> {
  task: TaskReference;
  items: AnyIterable<Item>;
  shared?: unknown;
  workerUrl: URL;
}

interface PendingGroup<Item> extends Group<Item> {
  /** How often its first item has failed. */
  failures: number;
}

/** One map, as a job whose parts are groups of items, sized by how long the earlier ones took. */
export class MapRun<Item, Result, Event> {
  readonly #executor: Executor;
  readonly #job: MapJob<Item, Event>;
  readonly #attempts: number;
  readonly #groupMs: number;
  readonly #change = new Change();
  readonly #reader: ItemReader<Item>;
  readonly #stopper = new AbortController();
  /** By part index. */
  readonly #running = new Map<number, PendingGroup<Item>>();
  /** Items that came back undone, earliest first. */
  readonly #leftovers: PendingGroup<Item>[] = [];
  /** By the index of their first item. */
  readonly #finished = new Map<number, Result[]>();
  #groupSize = 1;
  #readCount = 0;
  #yieldedCount = 0;
  #isConsumerWaiting = false;
  #isInterrupted = false;
  /** The earliest item to have failed for good. Those before it still finish. */
  #failedItem: { index: number; error: MillraceError } | undefined;
  #outcome: PromiseSettledResult<void> | undefined;

  constructor(executor: Executor, job: MapJob<Item, Event>) {
    this.#executor = executor;
    this.#job = job;
    this.#attempts = job.retry?.attempts ?? 1;
    this.#groupMs = executor.inProcess ? LOCAL_GROUP_MS : REMOTE_GROUP_MS;
    this.#reader = new ItemReader(job.items, this.#change);
  }

  /** Starts the job, and yields its results in order. */
  async *batches(): AsyncGenerator<Result[], void> {
    const { signal } = this.#job;
    throwIfAborted(signal);
    const onAbort = (): void => this.#stopper.abort(signal?.reason);
    signal?.addEventListener("abort", onAbort);
    const ended = Promise.allSettled([this.#executor.execute(this.#describeJob())]).then(([outcome]) => {
      signal?.removeEventListener("abort", onAbort);
      this.#outcome = outcome;
      this.#change.notify();
      return this.#reader.close();
    });
    try {
      while (!this.#isInterrupted) {
        throwIfAborted(signal);
        const results = this.#finished.get(this.#yieldedCount);
        if (results) {
          this.#finished.delete(this.#yieldedCount);
          this.#yieldedCount += results.length;
          this.#isConsumerWaiting = false;
          this.#change.notify();
          yield results;
          continue;
        }
        if (this.#failedItem?.index === this.#yieldedCount) throw this.#failedItem.error;
        if (this.#outcome?.status === "rejected") throw this.#nameItems(this.#outcome.reason);
        if (this.#outcome && this.#reader.error) throw this.#reader.error;
        if (this.#outcome) return;
        if (!this.#isConsumerWaiting) this.#change.notify();
        this.#isConsumerWaiting = true;
        await this.#change.next();
      }
    } finally {
      this.#stopper.abort();
      this.#change.notify();
      await ended;
    }
  }

  interrupt(): void {
    this.#isInterrupted = true;
    this.#change.notify();
  }

  #describeJob(): Job<Group<Item>, GroupResult<Result>, ItemEvent<Event>> {
    const { task, shared, workerUrl, timeoutMs, transfer, onEvent } = this.#job;
    const attempts = this.#attempts;
    const sliceMs = this.#groupMs * OVERRUN;
    return {
      task: { module: workerUrl.href, exportName: "mapGroup" },
      preload: task,
      parts: this.#groups(),
      shared: { task, shared, sliceMs } satisfies MapSetup,
      ordered: false,
      attempts,
      // The last item of a group starts within the slice, and gets its full time.
      timeoutMs: timeoutMs && timeoutMs + sliceMs,
      signal: this.#stopper.signal,
      transfer: transfer && attempts === 1 ? ({ items }) => items.flatMap((item) => transfer(item)) : undefined,
      onResult: (result, part) => this.#onResult(result, part),
      onEvent: onEvent && (({ event, index }) => onEvent(event, index)),
    };
  }

  async *#groups(): AsyncGenerator<Group<Item>, void> {
    let part = 0;
    while (!this.#stopper.signal.aborted && !this.#outcome) {
      const group = this.#takeLeftovers() ?? this.#readGroup();
      if (group) {
        this.#running.set(part++, group);
        yield { start: group.start, items: group.items };
      } else if (this.#reader.isExhausted && this.#running.size === 0) {
        return;
      } else {
        await this.#change.next();
      }
    }
  }

  #takeLeftovers(): PendingGroup<Item> | undefined {
    const [first] = this.#leftovers;
    if (!first || first.start > (this.#failedItem?.index ?? Infinity)) return undefined;
    const size = this.#groupSize;
    if (first.items.length <= size) return this.#leftovers.shift();
    this.#leftovers[0] = { start: first.start + size, items: first.items.slice(size), failures: 0 };
    return { ...first, items: first.items.slice(0, size) };
  }

  #readGroup(): PendingGroup<Item> | undefined {
    const ahead = Math.max(this.#groupSize * GROUPS_AHEAD, this.#isConsumerWaiting ? ITEMS_AHEAD_OF_SLOW_ITEM : 0);
    const room = ahead * this.#executor.concurrency - (this.#readCount - this.#yieldedCount);
    const items = room >= this.#groupSize && !this.#failedItem ? this.#reader.take(this.#groupSize) : undefined;
    if (!items) return undefined;
    const start = this.#readCount;
    this.#readCount += items.length;
    return { start, items, failures: 0 };
  }

  #onResult({ results, elapsedMs, failure }: GroupResult<Result>, part: number): void {
    const group = this.#running.get(part) as PendingGroup<Item>;
    this.#running.delete(part);
    if (results.length > 0) {
      this.#finished.set(group.start, results);
      this.#resize(group.items[0], results, elapsedMs);
    }
    const index = group.start + results.length;
    const failures = (results.length > 0 ? 0 : group.failures) + (failure ? 1 : 0);
    if (failure && (failures >= this.#attempts || failure.code === "TASK_NOT_LOADED")) {
      if (index < (this.#failedItem?.index ?? Infinity)) {
        this.#failedItem = { index, error: failureError(failure, this.#job.task, `item ${index}`, { index }) };
      }
    } else if (results.length < group.items.length) {
      this.#leftovers.push({ start: index, items: group.items.slice(results.length), failures });
      this.#leftovers.sort((a, b) => a.start - b.start);
    }
    this.#change.notify();
  }

  #resize(item: Item, results: Result[], elapsedMs: number): void {
    // An item that was moved to a worker could not be shared out again, so it travels alone.
    if (this.#job.transfer) return;
    const byTime = (results.length * this.#groupMs) / elapsedMs;
    const byBytes = MAX_GROUP_BYTES / Math.max(weigh(item, MAX_GROUP_BYTES), weigh(results.at(-1), MAX_GROUP_BYTES));
    const byGrowth = Math.max(this.#groupSize, results.length * GROWTH);
    this.#groupSize = Math.max(1, Math.floor(Math.min(byTime, byBytes, byGrowth, MAX_GROUP_ITEMS)));
  }

  /** The executor names a part, which the caller knows only as items. */
  #nameItems(error: unknown): unknown {
    if (!(error instanceof MillraceError)) return error;
    const part = error.position?.part ?? -1;
    const group = this.#running.get(part);
    if (!group) return error;
    const { start, items } = group;
    const subject = items.length === 1 ? `item ${start}` : `one of items ${start} to ${start + items.length - 1}`;
    const message = error.message.replace(`part ${part}`, subject);
    return new MillraceError(error.code, message, { cause: error.cause, position: { index: start } });
  }
}
