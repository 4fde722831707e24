// millrace's own tasks. They are built as one file, so that a new thread has only that to load.
export { runPipeline } from "./engine/pipeline/run-pipeline.js";
export { generateRows } from "./generate/tasks.js";
