export const MAX_RECORD_BYTES = 16 * 2 ** 20;
export const MAX_COLUMNS = 65_536;
/** An ordinal has room for this many inputs. */
export const MAX_INPUTS = 2 ** 18;
