import type { Workload } from "../workload.js";

/** The group-by table of db-benchmark. */
export const groups: Workload = {
  syntax: "delimited",
  delimiter: ",",
  columns: ["id1", "id2", "id3", "id4", "id5", "id6", "v1", "v2", "v3"],
  headerEnd: "\n",
  rowBytes: 72,
  prepare(_, rowCount) {
    const many = Math.min(Math.max(Math.floor(rowCount / 100), 1), 2 ** 30);
    return (out, random) => {
      out
        .text("id")
        .integer(1 + random.below(100), 3)
        .text(",id")
        .integer(1 + random.below(100), 3);
      out
        .text(",id")
        .integer(1 + random.below(many), 10)
        .text(",")
        .integer(1 + random.below(100));
      out
        .text(",")
        .integer(1 + random.below(100))
        .text(",")
        .integer(1 + random.below(many));
      out
        .text(",")
        .integer(1 + random.below(5))
        .text(",")
        .integer(1 + random.below(15));
      out.text(",").decimal(random.below(100_000_000), 6).text("\n");
    };
  },
};
