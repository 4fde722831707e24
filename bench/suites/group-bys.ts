// db-benchmark's group-bys on CSV, beside DuckDB, apart from the top two rows of each group.
import { type Job, raceDuckDB } from "../files/beside-duckdb.js";
import { groups } from "../files/tables.js";
import { printMean } from "../harness.js";

/** Both contenders take the same keys and statistics, and write the groups in key order. */
function groupBy(name: string, keys: string, statistics: string): Job {
  return {
    name,
    table: groups,
    args: ["agg", "--by", keys, "--select", statistics],
    sql: `SELECT ${keys}, ${statistics} FROM INPUT GROUP BY ${keys} ORDER BY ${keys}`,
  };
}

const JOBS = [
  groupBy("q1 sum by id1", "id1", "sum(v1)"),
  groupBy("q2 sum by id1, id2", "id1, id2", "sum(v1)"),
  groupBy("q3 sum and mean by id3", "id3", "sum(v1), avg(v3)"),
  groupBy("q4 three means by id4", "id4", "avg(v1), avg(v2), avg(v3)"),
  groupBy("q5 three sums by id6", "id6", "sum(v1), sum(v2), sum(v3)"),
  groupBy("q6 median and deviation by id4, id5", "id4, id5", "median(v3), stddev(v3)"),
  groupBy("q7 range by id3", "id3", "max(v1) - min(v2)"),
  groupBy("q9 squared correlation by id2, id4", "id2, id4", "pow(corr(v1, v2), 2)"),
  groupBy("q10 sum and count by six keys", "id1, id2, id3, id4, id5, id6", "sum(v3), count()"),
];

await raceDuckDB(JOBS);
printMean("group-bys", JOBS, { target: 3, aim: 4 });
