import { makeRoutes } from "../names.js";
import { writeIsoTime } from "../times.js";
import type { Workload } from "../workload.js";

/** Plain lines in time order. */
export const logs: Workload = {
  syntax: "lines",
  delimiter: "\n",
  columns: ["line"],
  rowBytes: 120,
  prepare(fixed) {
    const routes = makeRoutes(fixed);
    return (out, random, row) => {
      writeIsoTime(out, row * 100 + random.below(100))
        .text(random.below(10) ? " INFO worker-" : " WARN worker-")
        .integer(random.below(32));
      out.text(" GET ").text(random.pick(routes)).text(" ").integer(random.below(900)).text("ms\n");
    };
  },
};
