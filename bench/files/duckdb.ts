// node duckdb.js SQL OUTPUT
import { DuckDBInstance } from "@duckdb/node-api";

const [query, output] = process.argv.slice(2);
const database = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
const format = output.endsWith(".jsonl") ? "FORMAT json" : "FORMAT csv, HEADER";
await (await database.connect()).run(`COPY (${query}) TO '${output}' (${format})`);
