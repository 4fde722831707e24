import { MillraceError } from "../common/errors.js";

/** Every wait of one batcher, so that the deadline of `close` can end them all. */
export class Waits {
  /** Why waiting has ended, once it has. */
  ended: MillraceError | undefined;
  readonly #cancels = new Set<(error: MillraceError) => void>();

  /** Waits for `work`, but no longer than `timeoutMs`, whether or not it heeds its signal. */
  within(timeoutMs: number, what: string, work: (signal: AbortSignal) => unknown): Promise<void> {
    return new Promise((resolve, reject) => {
      const controller = new AbortController();
      const finish = (): void => {
        clearTimeout(timer);
        this.#cancels.delete(cancel);
      };
      const cancel = (error: MillraceError): void => {
        finish();
        reject(error);
        controller.abort(error);
      };
      const timeOut = (): void => cancel(new MillraceError("TIMED_OUT", `${what} took more than ${timeoutMs} ms`));
      const timer = setTimeout(timeOut, timeoutMs);
      this.#cancels.add(cancel);
      new Promise((settle) => settle(work(controller.signal))).then(
        () => {
          finish();
          resolve();
        },
        (error: unknown) => {
          finish();
          reject(error);
        },
      );
    });
  }

  /** Resolves after `ms`, or as soon as waiting ends. */
  pause(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#cancels.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, this.ended ? 0 : ms);
      this.#cancels.add(wake);
    });
  }

  end(reason: MillraceError): void {
    if (this.ended) return;
    this.ended = reason;
    for (const cancel of [...this.#cancels]) cancel(reason);
  }
}
