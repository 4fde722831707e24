import { invalidOption, type MillraceError } from "../common/errors.js";
import { type AnyIterable, openIterable, sourceError } from "../common/iterables.js";
import type { Batch } from "./batch-queue.js";
import type { Message } from "./types.js";

type Page<Row> = readonly Message<Row>[];

/** What a reading needs of its batcher. */
export interface Intake<Row> {
  hasRoom(): boolean;
  /** Resolves when a batch has been settled. */
  nextRelease(): Promise<void>;
  admit(page: Page<Row>, start: number, owner: Set<Batch<Row>>): number;
  flush(batches: Set<Batch<Row>>): void;
  turnAway(page: Page<Row>): Promise<void>;
}

/** One call of `consume` or `consumeBatches`. */
export class Reading<Row> {
  /** Resolves once reading has ended and all that it read is settled. */
  readonly settled: Promise<void>;
  readonly #unsettled = new Set<Batch<Row>>();
  readonly #iterator: Iterator<unknown> | AsyncIterator<unknown>;
  readonly #isAsync: boolean;
  readonly #intake: Intake<Row>;
  #stopped = false;
  #awaitingSource = false;
  #exhausted = false;
  #failure: MillraceError | undefined;
  #stopWaiting!: () => void;

  constructor(source: AnyIterable<unknown>, isPaged: boolean, intake: Intake<Row>) {
    const { isAsync, iterator } = openIterable(source, "messages");
    this.#isAsync = isAsync;
    this.#iterator = iterator;
    this.#intake = intake;
    const read = new Promise<void>((resolve) => {
      this.#stopWaiting = resolve;
    });
    this.settled = read.then(() => this.#drain());
    // Starting later lets the batcher know of this reading before any of the caller's code can close it.
    queueMicrotask(() => this.#pump(isPaged).then(this.#stopWaiting));
  }

  /** Reads no more. A page already in hand is still written; the answer to a pending read is nacked. */
  stop(): void {
    this.#stopped = true;
    if (this.#awaitingSource) this.#stopWaiting();
  }

  /** Closes the source, last of all since its clean-up may cut the connection that acks travel on. */
  async finish(): Promise<void> {
    await this.settled;
    if (!this.#exhausted) {
      const closing = (async () => this.#iterator.return?.())().catch((cause: unknown) => this.#fail(cause));
      // A generator cannot return before its pending read ends, which may be never.
      if (!this.#awaitingSource) await closing;
    }
    if (this.#failure) throw this.#failure;
  }

  async #pump(isPaged: boolean): Promise<void> {
    const intake = this.#intake;
    const single: unknown[] = [undefined];
    try {
      while (!this.#stopped) {
        if (!intake.hasRoom()) {
          await intake.nextRelease();
          continue;
        }
        this.#awaitingSource = this.#isAsync;
        const next = this.#iterator.next();
        const step = (this.#isAsync ? await next : next) as IteratorResult<unknown>;
        this.#awaitingSource = false;
        if (step.done) {
          this.#exhausted = true;
          return;
        }
        single[0] = step.value;
        const page = checkPage<Row>(isPaged ? step.value : single);
        if (this.#stopped && this.#isAsync) return await intake.turnAway(page);
        let at = intake.admit(page, 0, this.#unsettled);
        while (at < page.length) {
          await intake.nextRelease();
          at = intake.admit(page, at, this.#unsettled);
        }
      }
    } catch (cause) {
      this.#awaitingSource = false;
      this.#fail(cause);
    }
  }

  async #drain(): Promise<void> {
    this.#intake.flush(this.#unsettled);
    while (this.#unsettled.size > 0) await this.#intake.nextRelease();
  }

  #fail(cause: unknown): void {
    this.#failure ??= sourceError(cause, "messages");
  }
}

/** Looks at the first message only: enough to catch a source of the wrong kind, at no cost per message. */
function checkPage<Row>(page: unknown): Page<Row> {
  if (!Array.isArray(page)) throw invalidOption("consumeBatches takes arrays of messages; consume takes single ones");
  if (page.length === 0 || (typeof page[0]?.ack === "function" && typeof page[0].nack === "function")) return page;
  throw invalidOption("a message is { data, ack(), nack(error) }; use add for plain rows");
}
