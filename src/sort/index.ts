export { mergeFiles } from "./merge-files.js";
export type { MergeFilesOptions, OrderSummary, SortFilesOptions } from "./options.js";
export { sortFiles } from "./sort-files.js";
