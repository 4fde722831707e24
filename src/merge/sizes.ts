// The merge's sizes and limits. A bundler writes constants into the code only from a module that imports nothing.

/** How many values the sources read ahead between them, and the least for each. */
export const PREFETCH_IN_ALL = 4096;
export const MIN_PREFETCH = 64;
/** A source that fails this often without yielding will never recover, whatever `onError` says. */
export const MAX_FAILURES_IN_A_ROW = 1000;
/** A generator closes only after its pending read, which may be never. Closing waits this long for such a source. */
export const BUSY_SOURCE_WAIT_MS = 100;
export const SHOWN_LENGTH = 80;

/** The tree's windows hold few enough values to stay in the processor's cache. */
export const TREE_SLOTS = 16384;
export const MIN_TREE_WIDTH = 16;
export const MAX_TREE_WIDTH = 512;
export const MAX_ORDER_LENGTH = 2048;

export const CASCADE_SLOTS = 65536;
export const MIN_CASCADE_WIDTH = 32;
export const MAX_CASCADE_WIDTH = 1024;
/** How many rounds in a row, for each slot of a window, may yield less than a value a source, as when batches end together. */
export const CASCADE_PATIENCE = 2;
