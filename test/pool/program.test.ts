import { spawnSync } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { ROOT, TASKS } from "./support.js";

const TSX = join(ROOT, "node_modules/tsx");
const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const TRIPLE = "export default (n: number): number => n * 3;";
const WORKS = "[ 3, 6 ] 9\n";

/** Prints `WORKS` or the error, and never closes its pool. */
const appFor = (task, options = "") => `
  import { createPool } from "millrace";
  const pool = createPool(${options});
  const task = ${JSON.stringify(task)};
  pool.run(task, { parts: [1, 2] })
    .then(async (results) => console.log(results, (await pool.map(task, [3]).next()).value))
    .catch((error) => console.log(error.code, error.message));`;

function project(files, type = "module") {
  const folder = scratchFolder();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/millrace"));
  symlinkSync(TSX, join(folder, "node_modules/tsx"));
  const all = { "package.json": JSON.stringify({ type }), "triple.mjs": "export default (n) => n * 3;", ...files };
  for (const [name, text] of Object.entries(all)) writeFileSync(join(folder, name), text);
  return folder;
}

function node(cwd, ...args) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: "utf8", timeout: 50_000 });
  expect(status, stderr).toBe(0);
  return stdout;
}

test("a pool that is never closed lets the process exit, after the result", () => {
  const folder = project({ "app.js": appFor("triple.mjs") });
  expect(node(folder, "app.js")).toBe(WORKS);
  expect(node(folder, "--input-type=module", "-e", appFor("triple.mjs"))).toBe(WORKS);
});

test("all that a task prints comes out", () => {
  const app = `require("millrace").createPool().run(
    { module: ${JSON.stringify(TASKS)}, exportName: "act" }, { parts: [{ print: ["a", "b", "c"] }] });`;
  expect(node(project({}), "-e", app)).toBe("a\nb\nc\n");
});

test.each([
  ["module", "triple.ts", [join(TSX, "dist/cli.mjs")]],
  ["module", "triple.js", ["--import", "tsx"]],
  ["commonjs", "triple.ts", ["--import=tsx"]],
])("a TypeScript task runs under tsx: %s, %s", (type, task, flags) => {
  const folder = project({ "app.mjs": appFor(task), "triple.ts": TRIPLE }, type);
  expect(node(folder, ...flags, "app.mjs")).toBe(WORKS);
});

test("a TypeScript task runs where Node strips types; elsewhere one error says what to do", () => {
  const output = node(project({ "app.js": appFor("triple.ts"), "triple.ts": TRIPLE }), "app.js");
  if (process.features.typescript) expect(output).toBe(WORKS);
  else expect(output).toMatch(/^TASK_NOT_LOADED .*triple\.ts.* tsx.* compile .*\n$/);
});

function bundle(folder, outfile, options) {
  const common = { bundle: true, platform: "node", format: "esm", logLevel: "error" };
  buildSync({ ...common, absWorkingDir: folder, entryPoints: ["app.js"], outfile, ...options });
}

test("a bundled app runs with the package external, or the worker beside it", () => {
  const folder = project({ "app.js": appFor("triple.mjs") });
  bundle(folder, "out/app.js", { external: ["millrace"] });
  expect(node(folder, "out/app.js")).toBe(WORKS);
  bundle(folder, "out/app.js", { minify: true });
  expect(node(folder, "out/app.js")).toMatch(/^TASK_NOT_LOADED .*out\/worker\.js is missing/);
  copyFileSync(join(folder, "node_modules/millrace/dist/worker.js"), join(folder, "out/worker.js"));
  expect(node(folder, "out/app.js")).toBe(WORKS);
});

test("an app bundles with no optional client installed, and says which one it needs", () => {
  const app = `
    import { aggregate, createBatcher, exportMetrics } from "millrace";
    console.log(await aggregate("a.csv", { by: ["k"], header: true }));
    await exportMetrics(createBatcher({ write() {} })).catch((error) => console.log(error.code));`;
  const folder = scratchFolder();
  const installed = join(folder, "node_modules/millrace");
  for (const name of ["dist", "package.json"]) cpSync(join(ROOT, name), join(installed, name), { recursive: true });
  for (const name of Object.keys(manifest.dependencies)) {
    symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
  }
  writeFileSync(join(folder, "app.js"), app);
  writeFileSync(join(folder, "a.csv"), "k\na\n");
  bundle(folder, "out/app.mjs", { minify: true });
  for (const name of ["worker.js", "tasks.js", "kernel.wasm"]) {
    copyFileSync(join(ROOT, "dist", name), join(folder, "out", name));
  }
  expect(node(folder, "out/app.mjs")).toBe("[ { k: 'a', 'count()': 1 } ]\nMISSING_DEPENDENCY\n");
});

test("a CommonJS bundle runs with workerUrl", () => {
  const folder = project({ "app.js": appFor("triple.mjs", '{ workerUrl: __dirname + "/worker.mjs" }') });
  bundle(folder, "out/app.cjs", { format: "cjs" });
  copyFileSync(join(ROOT, "dist/worker.js"), join(folder, "out/worker.mjs"));
  expect(node(folder, "out/app.cjs")).toBe(WORKS);
});

test("memory stays flat over an endless map with a slow consumer", () => {
  const app = `
    import { createPool } from "millrace";
    function* items() { for (let n = 0; ; n++) yield String(n).padEnd(1000); }
    const task = { module: ${JSON.stringify(TASKS)}, exportName: "echo" };
    const heaps = [];
    let count = 0;
    for await (const _ of createPool({ threads: 2 }).map(task, items())) {
      if (++count % 25_000 > 0) continue;
      await new Promise((done) => setTimeout(done, 50));
      gc();
      if (heaps.push(process.memoryUsage().heapUsed) === 8) break;
    }
    console.log(Math.max(...heaps));`;
  expect(Number(node(project({ "app.js": app }), "--expose-gc", "app.js"))).toBeLessThan(40e6);
});

test("the example sums its range", () => {
  expect(node(ROOT, "--import", "tsx", "examples/pool-sum.ts")).toBe("The primes below 2000000 sum to 142913828922.\n");
});
