// Fails when a part of src/ imports one that is not below it, or when files load each other in a circle.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";

const ALLOWED: Record<string, string[]> = {
  common: [],
  merge: ["common"],
  pool: ["common"],
  batch: ["common"],
  kernel: ["common", ".."],
  io: ["common", "kernel"],
  query: ["common", "kernel"],
  formats: ["common", "kernel", "io", "query"],
  engine: ["common", "merge", "pool", "kernel", "io", "query", "formats"],
  api: ["common", "kernel", "io", "query", "formats", "engine"],
  generate: ["common", "pool", "kernel", "io", "formats", "engine"],
  rocksdb: ["common", "merge"],
  store: ["common", "rocksdb", "merge"],
  connectors: ["common", "batch", "pool", "io", "engine", "store"],
};
const TOP_LAYER = ["cli", "index.ts", "tasks.ts"];
const IMPORT = /(?:^(?:import|export) (type )?[^";]* from |^import |\bimport\()"([^"]+)"/gm;

function mayImport(file: string, specifier: string): boolean {
  const [layer] = file.split(sep);
  if (TOP_LAYER.includes(layer)) return true;
  if (!specifier.startsWith(".")) return layer !== "merge";
  const [target] = join(dirname(file), specifier).split(sep);
  return target === layer || (ALLOWED[layer] ?? []).includes(target);
}

function fail(message: string): void {
  console.error(message);
  process.exitCode = 1;
}

/** The files that each one needs when it runs. Types are gone by then. */
const loads = new Map<string, string[]>();
for (const root of ["src", "kernel"]) {
  for (const file of readdirSync(root, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"))) {
    const path = join(root, file);
    const imports = [...readFileSync(path, "utf8").matchAll(IMPORT)];
    for (const [, , specifier] of imports)
      if (root === "src" && !mayImport(file, specifier)) fail(`${path} may not import ${specifier}`);
    const loaded = imports.filter(([, isType, specifier]) => !isType && specifier.startsWith("."));
    loads.set(
      path,
      loaded.map(([, , specifier]) => `${join(dirname(path), specifier).replace(/\.js$/, "")}.ts`),
    );
  }
}

const cleared = new Set<string>();

function checkForCircles(path: string, importers: string[]): void {
  if (importers.includes(path))
    fail(`a circle of imports: ${[...importers.slice(importers.indexOf(path)), path].join(" > ")}`);
  else if (!cleared.has(path)) for (const next of loads.get(path) ?? []) checkForCircles(next, [...importers, path]);
  cleared.add(path);
}

for (const path of loads.keys()) checkForCircles(path, []);
console.log(`Checked the imports of ${loads.size} files.`);
