import { Change } from "./change.js";

/**
 * Turns a job that hands out values into a generator. `take` resolves when the next value is asked for. Leaving the
 * loop aborts the job's signal, and waits for the job to end.
 */
export async function* pulled<Value>(
  run: (take: (value: Value) => Promise<void>, signal: AbortSignal) => Promise<unknown>,
  signal: AbortSignal | undefined,
): AsyncGenerator<Value> {
  const left = new AbortController();
  let offer: { value: Value; resume(): void } | undefined;
  let isOver = false;
  const change = new Change();
  const take = (value: Value): Promise<void> =>
    new Promise((resume) => {
      offer = { value, resume };
      change.notify();
    });
  const job = run(take, signal ? AbortSignal.any([signal, left.signal]) : left.signal);
  const ended = Promise.allSettled([job]).then(() => {
    isOver = true;
    change.notify();
  });
  try {
    while (!isOver) {
      const taken = offer;
      offer = undefined;
      if (taken) yield taken.value;
      else await change.next();
      taken?.resume();
    }
    await job;
  } finally {
    left.abort();
    await ended;
  }
}
