// node polars.js JOB OUTPUT, where JOB is a PolarsJob in JSON.
import pl from "nodejs-polars";

export interface PolarsJob {
  input: string;
  /** For a file with no header. */
  stations?: boolean;
  /** Dotted in JSON Lines. */
  by: string[];
  select: [statistic: "sum" | "mean" | "min" | "max" | "count" | "median" | "std", column: string][];
}

const { input, stations, by, select }: PolarsJob = JSON.parse(process.argv[2]);
const column = (path: string) => {
  const [first, ...rest] = path.split(".");
  return rest.reduce((parent, key) => parent.struct.field(key), pl.col(first));
};
const scanned = input.endsWith(".jsonl")
  ? pl.scanJson(input)
  : pl.scanCSV(input, stations ? { hasHeader: false, sep: ";", schema: { name: pl.Utf8, value: pl.Float64 } } : {});
const result = await scanned
  .groupBy(by.map((path) => column(path).alias(path)))
  .agg(...select.map(([statistic, path], place) => column(path)[statistic]().alias(`statistic${place}`)))
  .sort(by)
  .collect({ streaming: true });
result.writeCSV(process.argv[3]);
