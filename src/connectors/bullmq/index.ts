export { type Cluster, type ClusterOptions, connectCluster } from "./cluster.js";
export type { ClusterNotice } from "./connection.js";
export { type ClusterWorker, startWorker, type WorkerOptions } from "./worker.js";
