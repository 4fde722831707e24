import { once } from "node:events";
import { redactUrl } from "../common/redact-url.js";
import { parseDuration } from "../common/units.js";
import { startWorker } from "../connectors/bullmq/worker.js";
import { interruptSignal, report } from "./process.js";

export interface WorkerFlags {
  cluster: string;
  folder?: string[];
  task?: string[];
  threads?: string;
  memory?: string;
  lease?: string;
  quiet?: boolean;
}

export async function runWorker({ cluster, folder, task, threads, memory, lease, quiet }: WorkerFlags): Promise<void> {
  const signal = interruptSignal();
  const worker = await startWorker(cluster, {
    folders: folder,
    tasks: task,
    threads,
    memory,
    leaseMs: lease === undefined ? undefined : parseDuration(lease, "--lease"),
    signal,
    onNotice: ({ message }) => report(message),
  });
  const count = `${worker.threads} ${worker.threads === 1 ? "thread" : "threads"}`;
  if (!quiet) report(`working for ${redactUrl(cluster)} on ${count}, below ${worker.folders.join(", ")}`);
  if (!signal.aborted) await once(signal, "abort");
  if (!quiet) report("finishing the parts under way; a second signal stops at once");
  await worker.close();
}
