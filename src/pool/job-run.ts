import type { MillraceError } from "../common/errors.js";
import { isThenable } from "../common/is-thenable.js";
import { closeIterable, type OpenIterable, openIterable, sourceError } from "../common/iterables.js";
import type { Job } from "./executor.js";

/** How many parts a thread may get ahead of an early part that is slow, and of a caller that is slow. */
const AHEAD_OF_PART = 32;
const AHEAD_OF_CALLER = 2;

interface PendingPart {
  readonly index: number;
  readonly part: unknown;
  retriesLeft: number;
}

interface JobListener {
  /** A part has become ready to run. */
  onReady(): void;
  /** Called once. No callback of the job starts after it. */
  onEnd(failure: { error: unknown } | undefined): void;
}

/** One job's progress: draws its parts one ahead of need, and hands over its results one at a time. */
export class JobRun {
  readonly job: Job;
  readonly #threads: number;
  readonly #listener: JobListener;
  readonly #source: OpenIterable<unknown>;
  readonly #ready: PendingPart[] = [];
  /** Finished parts, by their turn to be handed over. */
  readonly #finished = new Map<number, { result: unknown; index: number }>();
  #drawnCount = 0;
  #finishedCount = 0;
  #takenCount = 0;
  #isDrawing = false;
  #isExhausted = false;
  #isOver = false;
  #taking: Promise<void> | undefined;

  constructor(job: Job, threads: number, listener: JobListener) {
    this.job = job;
    this.#threads = threads;
    this.#listener = listener;
    this.#source = openIterable(job.parts, "parts");
  }

  get hasPart(): boolean {
    return this.#ready.length > 0;
  }

  /** Takes a ready part. Call `advance` once it is sent: a source may reuse the part's memory for the next. */
  claim(): PendingPart {
    return this.#ready.shift() as PendingPart;
  }

  /** Does all that can be done now. */
  advance(): void {
    this.#handOver();
    this.#draw();
    if (this.#isExhausted && this.#takenCount === this.#drawnCount) this.#end(undefined);
  }

  onEvent(event: unknown, index: number): void {
    if (this.#isOver) return;
    try {
      const returned: unknown = this.job.onEvent?.(event, index);
      if (isThenable(returned)) returned.then(undefined, (error) => this.fail(error));
    } catch (error) {
      this.fail(error);
    }
  }

  onResult(result: unknown, index: number): void {
    this.#finished.set(this.job.ordered ? index : this.#finishedCount++, { result, index });
  }

  onFailure(pending: PendingPart, error: MillraceError): void {
    if (pending.retriesLeft-- > 0 && error.code !== "TASK_NOT_LOADED") this.#ready.unshift(pending);
    else this.fail(error);
  }

  fail(error: unknown): void {
    this.#end({ error });
  }

  /** After the end: closes the source, and waits for the callback in progress. */
  async cleanUp(): Promise<void> {
    const closing = this.#isExhausted ? undefined : closeIterable(this.#source);
    // A source closes only after its pending read, which may never return.
    await Promise.all([this.#taking, this.#isDrawing ? undefined : closing]);
  }

  #handOver(): void {
    while (!this.#taking && !this.#isOver) {
      const next = this.#finished.get(this.#takenCount);
      if (!next) return;
      this.#finished.delete(this.#takenCount);
      try {
        const returned = this.job.onResult(next.result, next.index);
        if (returned) this.#awaitTaking(returned);
        else this.#takenCount++;
      } catch (error) {
        this.fail(error);
      }
    }
  }

  #awaitTaking(taking: Promise<void>): void {
    this.#taking = Promise.resolve(taking).then(
      () => {
        this.#taking = undefined;
        this.#takenCount++;
        this.advance();
        this.#listener.onReady();
      },
      (error) => this.fail(error),
    );
  }

  #draw(): void {
    if (this.hasPart || this.#isDrawing || this.#isExhausted || this.#isOver) return;
    const maxAhead = this.#threads * (this.#taking ? AHEAD_OF_CALLER : AHEAD_OF_PART);
    if (this.#drawnCount - this.#takenCount > maxAhead) return;
    this.#isDrawing = true;
    if (this.#source.isAsync) {
      void this.#drawAsync(this.#source.iterator);
      return;
    }
    try {
      this.#onDrawn(this.#source.iterator.next());
    } catch (cause) {
      this.#onSourceFailure(cause);
    }
  }

  async #drawAsync(iterator: AsyncIterator<unknown>): Promise<void> {
    try {
      this.#onDrawn(await iterator.next());
    } catch (cause) {
      this.#onSourceFailure(cause);
    }
    this.advance();
    this.#listener.onReady();
  }

  #onDrawn(step: IteratorResult<unknown>): void {
    this.#isDrawing = false;
    if (step.done) this.#isExhausted = true;
    else this.#ready.push({ index: this.#drawnCount++, part: step.value, retriesLeft: (this.job.attempts ?? 1) - 1 });
  }

  #onSourceFailure(cause: unknown): void {
    this.#isExhausted = true;
    this.fail(sourceError(cause, "parts"));
  }

  #end(failure: { error: unknown } | undefined): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#finished.clear();
    this.#listener.onEnd(failure);
  }
}
