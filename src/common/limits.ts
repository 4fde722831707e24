export const MAX_COLUMNS = 65_536;

/** Work on the calling thread lets the event loop run this often. */
export const YIELD_EVERY_MS = 25;
