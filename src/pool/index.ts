export type { Executor, Job, TaskContext, TaskReference } from "./executor.js";
export type { CommonOptions as MapOptions, FoldOptions, RunOptions, Splitter } from "./options.js";
export { createPool, type Pool, type PoolOptions } from "./pool.js";
export { type Range, type SplitOptions, splitArray, splitRange } from "./split.js";
export { type Task, taskAt } from "./task.js";
