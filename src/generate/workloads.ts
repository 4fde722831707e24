// Made-up inputs, shaped like the data that people group and sort.
import { access } from "./workloads/access.js";
import { events } from "./workloads/events.js";
import { groups } from "./workloads/groups.js";
import { logs } from "./workloads/logs.js";
import { orders } from "./workloads/orders.js";
import { readings } from "./workloads/readings.js";
import { requests } from "./workloads/requests.js";
import { sales } from "./workloads/sales.js";
import { stations, stations10k } from "./workloads/stations.js";
import { trips } from "./workloads/trips.js";

export type { RowWriter, Workload } from "./workload.js";

export const WORKLOADS = {
  stations,
  "stations-10k": stations10k,
  groups,
  orders,
  requests,
  logs,
  trips,
  events,
  access,
  sales,
  readings,
};

export type WorkloadName = keyof typeof WORKLOADS;
