import { type OwnTask, ownTask } from "../../pool/own-task.js";
import { runPipeline } from "./run-pipeline.js";

/** It is made when it is needed, since a user's CommonJS bundle has no URL to find it by. */
export function pipelineTask(): OwnTask {
  return ownTask({ runPipeline });
}
