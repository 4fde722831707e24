// TypeScript has this only in a later library than Node 20's.
const atomics = Atomics as unknown as {
  waitAsync(words: Int32Array, index: number, value: number, ms: number): { value: unknown };
};

/** Resolves once another thread notifies the word or the time is up, and at once if the word has another value. */
export async function waitAsync(words: Int32Array, index: number, value: number, ms: number): Promise<void> {
  await atomics.waitAsync(words, index, value, ms).value;
}
