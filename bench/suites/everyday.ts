// Everyday questions on irregular inputs, beside DuckDB.
import { type Job, raceDuckDB } from "../files/beside-duckdb.js";
import { access, events, groups, groupsInFiles, readings, trips } from "../files/tables.js";
import { printMean } from "../harness.js";

const ON_TRIPS = { table: trips(), target: 3, aim: 5 };
const ON_EVENTS = { target: 1.4, aim: 2.5 };
const ON_ACCESS = { table: access, target: 2, aim: 4 };
const FOUR_FILTERS = "distance > 2 and passengers >= 1 and payment in (1, 2) and total between 10 and 100";

const JOBS: Job[] = [
  {
    ...ON_TRIPS,
    name: "trips by code",
    args: ["agg", "--by", "payment", "--select", "sum(total), sum(tip), mean(fare), mean(distance), max(total)"],
    sql: "SELECT payment, sum(total), sum(tip), avg(fare), avg(distance), max(total) FROM INPUT GROUP BY 1 ORDER BY 1",
  },
  {
    ...ON_TRIPS,
    name: "trips by day",
    args: ["agg", "--by", "bucket(pickup_at, 1d)", "--select", "count(), sum(total)"],
    sql: "SELECT pickup_at::DATE, count(*), sum(total) FROM INPUT GROUP BY 1 ORDER BY 1",
  },
  {
    ...ON_TRIPS,
    name: "trips under four filters",
    args: ["agg", "--where", FOUR_FILTERS, "--by", "pickup_zone", "--select", "count(), mean(total)"],
    sql: `SELECT pickup_zone, count(*), avg(total) FROM INPUT WHERE ${FOUR_FILTERS} GROUP BY 1 ORDER BY 1`,
  },
  {
    ...ON_TRIPS,
    name: "trips median by two keys",
    args: ["agg", "--by", "pickup_zone, payment", "--select", "median(total)"],
    sql: "SELECT pickup_zone, payment, median(total) FROM INPUT GROUP BY 1, 2 ORDER BY 1, 2",
  },
  {
    ...ON_EVENTS,
    name: "events mean by two keys",
    table: events({ service: "VARCHAR", level: "VARCHAR", ms: "DOUBLE" }),
    args: ["agg", "--by", "service, level", "--select", "mean(ms)"],
    sql: "SELECT service, level, avg(ms) FROM INPUT GROUP BY 1, 2 ORDER BY 1, 2",
  },
  {
    ...ON_EVENTS,
    name: "events distinct users",
    table: events({ service: "VARCHAR", user: "STRUCT(id VARCHAR)" }),
    args: ["agg", "--by", "service", "--select", "distinct(user.id)"],
    sql: 'SELECT service, count(DISTINCT "user".id) FROM INPUT GROUP BY 1 ORDER BY 1',
  },
  {
    ...ON_EVENTS,
    name: "events p99 under contains",
    table: events({ service: "VARCHAR", message: "VARCHAR", ms: "DOUBLE" }),
    args: ["agg", "--where", "message contains 'timeout'", "--by", "service", "--select", "p99(ms)"],
    sql: "SELECT service, quantile_cont(ms, 0.99) FROM INPUT WHERE contains(message, 'timeout') GROUP BY 1 ORDER BY 1",
  },
  {
    ...ON_ACCESS,
    name: "access sum by status",
    args: ["agg", "--by", "9", "--select", "sum(10)"],
    sql: "SELECT status, sum(bytes) FROM INPUT GROUP BY 1 ORDER BY 1",
  },
  {
    ...ON_ACCESS,
    name: "access count by client",
    args: ["agg", "--by", "1", "--select", "count()"],
    sql: "SELECT client, count(*) FROM INPUT GROUP BY 1 ORDER BY 1",
  },
  {
    name: "readings by sensor",
    table: readings,
    target: 2,
    aim: 3,
    args: ["agg", "--by", "sensor", "--select", "mean(value), stddev(value)"],
    sql: "SELECT sensor, avg(value), stddev(value) FROM INPUT GROUP BY 1 ORDER BY 1",
  },
  {
    name: "groups distinct values",
    table: groups,
    target: 2,
    aim: 4,
    args: ["agg", "--by", "id1", "--select", "distinct(id6)"],
    sql: "SELECT id1, count(DISTINCT id6) FROM INPUT GROUP BY 1 ORDER BY 1",
  },
  {
    name: "groups in 2000 files",
    table: groupsInFiles,
    target: 2,
    aim: 4,
    args: ["agg", "--by", "id1", "--select", "sum(v1)"],
    sql: "SELECT id1, sum(v1) FROM INPUT GROUP BY 1 ORDER BY 1",
  },
];

await raceDuckDB(JOBS);
printMean("everyday", JOBS, { target: 2.5, aim: 4 });
