import { InvalidRowsError } from "millrace";
import { afterEach, beforeEach, vi } from "vitest";

export const range = (count) => Array.from({ length: count }, (_, index) => index);
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const never = () => new Promise(() => {});

export function useFakeClock() {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());
}

/** Runs the fake clock until the promise settles. */
export async function finished(promise) {
  let done = false;
  const mark = () => {
    done = true;
  };
  promise.then(mark, mark);
  while (!done) await vi.advanceTimersToNextTimerAsync();
  return promise;
}

/** Makes messages, and notes how each is settled. */
export function ledger() {
  const acked = [];
  const nacked = [];
  const message = (data) => ({
    data,
    ack: () => void acked.push(data),
    nack: (error, delayMs) => void nacked.push({ data, code: error.code, delayMs }),
  });
  return { acked, nacked, message, messages: (rows) => rows.map(message) };
}

/** Yields the messages and then waits for ever, like a quiet queue. */
export async function* thenSilence(messages) {
  yield* messages;
  await never();
}

/** A sink that refuses any batch with an "X" in it, without saying which row. */
export function pickySink() {
  const sink = {
    stored: [],
    calls: 0,
    write: async (rows) => {
      sink.calls++;
      if (rows.includes("X")) throw new InvalidRowsError("no X, please");
      sink.stored.push(...rows);
    },
  };
  return sink;
}
