export const MAX_RECORD_BYTES = 16 * 2 ** 20;
export const MAX_COLUMNS = 65_536;
/** As in kernel/records/block.ts. The rest of an ordinal numbers the inputs. */
export const ORDINAL_OFFSET_BITS = 46;
export const MAX_INPUTS = 2 ** (64 - ORDINAL_OFFSET_BITS);
/** Work on the calling thread lets the event loop run this often. */
export const YIELD_EVERY_MS = 25;
