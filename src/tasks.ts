// millrace's own tasks. They are built as one file, so that a new thread has only that to load.
export { finishGroups, groupRecords, rekeyRun } from "./aggregate/tasks.js";
export { generateRows } from "./generate/tasks.js";
export { copyPayloads, mergeIntoRun } from "./runs/tasks.js";
