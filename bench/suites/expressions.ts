// Jobs that compute, beside DuckDB. It keeps its default of writing rows in input order, as `rows` does.
import { raceDuckDB } from "../files/beside-duckdb.js";
import { access, sales, trips } from "../files/tables.js";

const LONG_TRIPS = "distance > 5 and payment = 1";
const THREE_COLUMNS = "pickup_at, pickup_zone, fare + tip as paid";
const REVENUE = "sum(price * qty) as revenue, count() filter (where status = 'returned') as returns";
const SECTION = String.raw`'^/(\w+)'`;

await raceDuckDB([
  {
    name: "rows filtered and computed",
    table: trips("VARCHAR"),
    target: 2.5,
    aim: 4,
    args: ["rows", "--where", LONG_TRIPS, "--select", THREE_COLUMNS],
    sql: `SELECT ${THREE_COLUMNS} FROM INPUT WHERE ${LONG_TRIPS}`,
  },
  {
    name: "rows to JSON Lines",
    table: trips("VARCHAR"),
    target: 3,
    aim: 6,
    args: ["rows", "--infer-types"],
    sql: "SELECT * FROM INPUT",
    format: "jsonl",
  },
  {
    name: "sales revenue by hour",
    table: sales,
    target: 2,
    aim: 4,
    args: ["agg", "--by", "hour(at)", "--select", REVENUE],
    sql: `SELECT hour("at"), ${REVENUE} FROM INPUT GROUP BY 1 ORDER BY 1`,
  },
  {
    name: "access by regexp_extract",
    table: access,
    target: 1.5,
    aim: 3,
    args: ["agg", "--by", `regexp_extract($7, ${SECTION}, 1)`, "--select", "count()"],
    sql: `SELECT regexp_extract(path, ${SECTION}, 1), count(*) FROM INPUT GROUP BY 1 ORDER BY 1`,
  },
]);
