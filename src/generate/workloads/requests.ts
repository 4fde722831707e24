import { makeRoutes } from "../names.js";
import { writeIsoTime } from "../times.js";
import type { Workload } from "../workload.js";

/** Nested JSON Lines from a web server; one in twenty has an error too. */
export const requests: Workload = {
  syntax: "jsonl",
  delimiter: "\n",
  columns: ["time", "req.method", "req.path", "res.status", "ms", "error"],
  rowBytes: 240,
  prepare(fixed) {
    const routes = makeRoutes(fixed);
    return (out, random, row) => {
      const hasFailed = random.below(20) === 0;
      writeIsoTime(out.text('{"time":"'), row * 50 + random.below(50));
      out
        .text('","req":{"method":"')
        .text(random.below(4) ? "GET" : "POST")
        .text('","path":"')
        .text(random.pick(routes));
      out
        .text('"},"res":{"status":')
        .integer(hasFailed ? 500 + random.below(4) : 200)
        .text('},"ms":');
      out
        .decimal(Math.floor(10 + random.fraction() ** 4 * 20_000), 1)
        .text(hasFailed ? ',"error":"upstream \\"db\\" timed out"}\n' : "}\n");
    };
  },
};
