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
  let wake = (): void => {};
  const take = (value: Value): Promise<void> =>
    new Promise((resume) => {
      offer = { value, resume };
      wake();
    });
  const job = run(take, signal ? AbortSignal.any([signal, left.signal]) : left.signal);
  const ended = Promise.allSettled([job]).then(() => {
    isOver = true;
    wake();
  });
  try {
    while (!isOver) {
      const taken = offer;
      offer = undefined;
      if (taken) yield taken.value;
      else await new Promise<void>((resolve) => (wake = resolve));
      taken?.resume();
    }
    await job;
  } finally {
    left.abort();
    await ended;
  }
}
