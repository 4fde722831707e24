/** The keys from `low` up to, but not including, `high`. */
export interface KeyRange {
  low: Uint8Array;
  high: Uint8Array;
}

/** No key is empty, so this can stand for either open end. */
export const NO_BOUND: Uint8Array = new Uint8Array(0);
export const ALL_KEYS: KeyRange = { low: NO_BOUND, high: NO_BOUND };
