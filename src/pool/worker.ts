// The entry point of every thread. Any executor can also import it, as the task module behind `pool.map`.
import { workerData } from "node:worker_threads";
import type { Link } from "./protocol.js";
import { serve } from "./worker/serve.js";

export { mapGroup } from "./worker/map-group.js";

const link: Link | undefined = workerData?.millrace;
if (link) {
  // A second copy of this file, loaded by a task, must not answer too.
  workerData.millrace = undefined;
  serve(link);
}
