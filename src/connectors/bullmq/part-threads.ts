import { abortError, throwIfAborted } from "../../common/errors.js";
import { locateWorker } from "../../pool/locate.js";
import { type Assignment, Thread } from "../../pool/thread.js";

type PartRun = Omit<Assignment, "onResult" | "onFailure"> & { part: unknown; signal: AbortSignal };

/** A worker's threads, which stay up between jobs. BullMQ hands out no more parts at once than there are threads. */
export class PartThreads {
  readonly #threads = new Set<Thread>();

  constructor(count: number) {
    while (this.#threads.size < count) this.#start();
  }

  /** An abort stops the thread, and rejects once it can write no more. */
  async run({ part, signal, ...assignment }: PartRun): Promise<unknown> {
    throwIfAborted(signal);
    const thread = [...this.#threads].find(({ isAlive, assignment }) => isAlive && !assignment) ?? this.#start();
    let onAbort = (): void => {};
    return new Promise((onResult, onFailure) => {
      onAbort = () => void thread.stop().then(() => onFailure(abortError(signal)));
      signal.addEventListener("abort", onAbort);
      thread.run({ ...assignment, onResult, onFailure }, part, undefined);
    }).finally(() => signal.removeEventListener("abort", onAbort));
  }

  forget(jobId: number): void {
    for (const thread of this.#threads) thread.forget(jobId);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#threads].map((thread) => thread.stop()));
  }

  #start(): Thread {
    const thread = new Thread(locateWorker(undefined), undefined);
    this.#threads.add(thread);
    void thread.exited.then(() => this.#threads.delete(thread));
    return thread;
  }
}
