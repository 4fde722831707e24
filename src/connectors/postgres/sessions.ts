import type { Pool } from "pg";
import { InvalidRowsError } from "../../batch/invalid-rows-error.js";
import { Change } from "../../common/change.js";
import { throwIfAborted } from "../../common/errors.js";
import { waitAtMost } from "../../common/timers.js";
import { untilAborted } from "../../common/until-aborted.js";
import { type Driver, Session } from "./session.js";

const CANCEL_EVERY_MS = 500;
/** A server that heeds none of these is out of reach. */
const CANCELS = 10;

/** Lends connections to writes: never more than the most writes that callers have waited for at once. */
export class Sessions {
  /** Calls that have neither ended nor been aborted. */
  #callers = 0;
  #limit = 0;
  /** This counts aborted writes too, until their backends have gone. */
  #inUse = 0;
  readonly #freed = new Change();
  #isClosing = false;

  constructor(
    private readonly pool: Pool,
    private readonly driver: Driver,
  ) {}

  /** After an abort this still settles as the work did, so it resolves if the work was already committing. */
  async run<Result>(signal: AbortSignal | undefined, work: (session: Session) => Promise<Result>): Promise<Result> {
    throwIfAborted(signal);
    this.#limit = Math.max(this.#limit, ++this.#callers);
    const leave = (): void => void this.#callers--;
    signal?.addEventListener("abort", leave);
    try {
      while (this.#inUse >= this.#limit) await untilAborted(this.#freed.next(), signal);
      this.#inUse++;
      return await this.#runConnected(signal, work).finally(() => {
        this.#inUse--;
        this.#freed.notify();
      });
    } finally {
      signal?.removeEventListener("abort", leave);
      if (!signal?.aborted) leave();
    }
  }

  close(): Promise<void> {
    this.#isClosing = true;
    return this.pool.end();
  }

  async #runConnected<Result>(signal: AbortSignal | undefined, work: (session: Session) => Promise<Result>) {
    const client = await this.pool.connect();
    if (signal?.aborted) client.release();
    throwIfAborted(signal);
    const session = new Session(client, this.driver, signal);
    const working = work(session);
    const isSound = await untilAborted(working, signal).then(
      () => true,
      (error: unknown) => error instanceof InvalidRowsError,
    );
    if (!isSound) await this.#retire(session, working);
    client.release(!isSound);
    return working;
  }

  /** The connection is not used again, as a late cancel request could hit its next statement. */
  async #retire(session: Session, working: Promise<unknown>): Promise<void> {
    const ended = Promise.allSettled([working]);
    let waitMs = 0;
    for (let cancels = 0; cancels < CANCELS && !(await waitAtMost(ended, waitMs)); waitMs = CANCEL_EVERY_MS) {
      if (!session.isCommitting) session.cancel();
      // Only the answer to a commit tells whether its rows must be written again.
      if (!session.isCommitting || this.#isClosing) cancels++;
    }
    await waitAtMost(session.end(), CANCEL_EVERY_MS);
    session.destroy();
  }
}
