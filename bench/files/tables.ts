// The generated inputs, and how DuckDB reads each. It is told the dialect and the types, so it spends no time sniffing.
import { dirname, join } from "node:path";
import { scaled } from "../harness.js";
import { generated, preparedFolder, shell } from "./support.js";

export interface Table {
  /** Makes the files unless they are there. */
  files(): string[];
  /** DuckDB's table functions, by the contender's name. Where the fastest is not plain, each one races. */
  readers(path: string): Record<string, string>;
}

type Columns = Record<string, string>;

const FILE_COUNT = 2000;

function typed(type: string, names: string): Columns {
  return Object.fromEntries(names.split(" ").map((name) => [name, type]));
}

function struct(columns: Columns): string {
  return `{${Object.entries(columns).map(([name, type]) => `'${name}': '${type}'`)}}`;
}

function readCsv(path: string, columns: Columns, dialect: string): string {
  return `read_csv('${path}', auto_detect=false, ${dialect}, columns=${struct(columns)})`;
}

function csvTable(workload: string, rows: number, columns: Columns, quote = ""): Table {
  return {
    files: () => [generated(workload, scaled(rows), "csv")],
    readers: (path) => ({ DuckDB: readCsv(path, columns, `header=true, quote='${quote}', escape='${quote}'`) }),
  };
}

/** The path or glob that names all of a table's files. */
export function patternOf(files: string[]): string {
  return files.length === 1 ? files[0] : join(dirname(files[0]), "*.csv");
}

/** A job that only copies the times is faster with `VARCHAR` for them. */
export function trips(timeType = "TIMESTAMP"): Table {
  return csvTable("trips", 6e6, {
    vendor: "INTEGER",
    ...typed(timeType, "pickup_at dropoff_at"),
    passengers: "INTEGER",
    distance: "DOUBLE",
    rate_code: "INTEGER",
    forwarded: "VARCHAR",
    ...typed("INTEGER", "pickup_zone dropoff_zone payment"),
    ...typed("DOUBLE", "fare extra tax tip tolls surcharge total congestion_fee airport_fee"),
  });
}

export const sales = csvTable(
  "sales",
  1e7,
  {
    id: "INTEGER",
    at: "TIMESTAMP",
    city: "VARCHAR",
    sku: "VARCHAR",
    price: "DOUBLE",
    qty: "INTEGER",
    status: "VARCHAR",
  },
  '"',
);

export const readings = csvTable("readings", 8e6, { time: "TIMESTAMP", sensor: "VARCHAR", value: "DOUBLE" });

export const groups = csvTable("groups", 1e7, {
  ...typed("VARCHAR", "id1 id2 id3"),
  ...typed("INTEGER", "id4 id5 id6 v1 v2"),
  v3: "DOUBLE",
});

/** Two million rows of that table, in small files that each have the header. */
export const groupsInFiles: Table = {
  ...groups,
  files() {
    const rows = Math.max(scaled(2e6), FILE_COUNT);
    const cut = `NR == 1 { header = $0; next }
      { file = sprintf("%s/%04d.csv", to, int((NR - 2) * ${FILE_COUNT} / ${rows})) }
      file != last { close(last); print header > file; last = file }
      { print > file }`;
    return preparedFolder(`groups-${rows}-in-${FILE_COUNT}`, (folder) =>
      shell('awk -v to="$1" "$2" "$3"', folder, cut, generated("groups", rows, "csv")),
    );
  },
};

/** DuckDB is given only the keys that the job needs. */
export function events(columns: Columns): Table {
  return {
    files: () => [generated("events", scaled(3e6), "jsonl")],
    readers: (path) => ({ DuckDB: `read_ndjson('${path}', columns=${struct(columns)})` }),
  };
}

/** DuckDB reads the log as a table with spaces for delimiters: by its quotes, or as its first ten words. */
export const access: Table = {
  files: () => [generated("access", scaled(4e6), "log")],
  readers(path) {
    const read = (request: string, after: Columns, dialect: string): string =>
      readCsv(
        path,
        {
          ...typed("VARCHAR", `client identity user time zone ${request}`),
          ...typed("INTEGER", "status bytes"),
          ...after,
        },
        `header=false, delim=' ', escape='', ${dialect}`,
      );
    const quoted = read("request", typed("VARCHAR", "referrer agent"), `quote='"'`);
    return {
      "DuckDB by quotes": `(SELECT *, split_part(request, ' ', 2) AS path FROM ${quoted})`,
      "DuckDB by words": read("method path protocol", {}, "quote='', strict_mode=false"),
    };
  },
};
