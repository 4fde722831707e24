// Fails when a part of src/ imports one that is not below it.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

const ALLOWED: Record<string, string[]> = {
  common: [],
  merge: ["common"],
  pool: ["common"],
  batch: ["common"],
  records: ["common", "pool"],
  output: ["common", "records"],
  runs: ["common", "pool", "records", "merge"],
  generate: ["common", "pool", "records", "output"],
  aggregate: ["common", "records", "output", "runs", "pool", "merge"],
  sort: ["common", "records", "output", "runs", "pool", "merge"],
  rocksdb: ["common", "merge"],
  store: ["common", "rocksdb", "merge"],
  connectors: ["common", "batch", "pool", "records", "runs", "store"],
};
const TOP_LAYER = ["cli", "index.ts", "tasks.ts"];

function mayImport(file: string, specifier: string): boolean {
  const [layer] = file.split(sep);
  if (TOP_LAYER.includes(layer)) return true;
  if (!specifier.startsWith(".")) return layer !== "merge";
  const [target] = join(dirname(file), specifier).split(sep);
  return target === layer || (ALLOWED[layer] ?? []).includes(target);
}

const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
for (const file of files) {
  const source = readFileSync(join("src", file), "utf8");
  for (const [, specifier] of source.matchAll(
    /(?:^(?:import|export|\})[^"\n]* from |^import |\bimport\()"([^"]+)"/gm,
  )) {
    if (mayImport(file, specifier)) continue;
    console.error(`src/${file} may not import ${specifier}`);
    process.exitCode = 1;
  }
}
console.log(`Checked the import direction of ${files.length} files.`);
