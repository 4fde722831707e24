// millrace's own tasks. They are built as one file, so that a new thread has only that to load.
export * from "./aggregate/tasks.js";
export * from "./generate/tasks.js";
export * from "./runs/tasks.js";
export * from "./sort/tasks.js";
