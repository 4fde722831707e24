// Bundles each entry point into a flat dist/, where the worker and the kernel sit beside every chunk.
import { readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { buildKernel } from "./build-kernel.js";

interface Entry {
  types: string;
  default: string;
}

/** The packages inside the command, with their entry points and licences. */
const BUNDLED = [
  ["commander", "index.js", "LICENSE"],
  ["fastest-levenshtein", "esm/mod.js", "LICENSE.md"],
];

const licenseOf = (name: string, file: string): string =>
  `/* Includes ${name}:\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}*/`;

const manifest: { exports: Record<string, Entry | string> } = JSON.parse(readFileSync("package.json", "utf8"));
const libraryEntries = Object.values(manifest.exports)
  .filter((entry) => typeof entry !== "string")
  .map((entry) => ({
    in: entry.types.replace("./dist/types/", "").replace(".d.ts", ".ts"),
    out: basename(entry.default, ".js"),
  }));

rmSync("dist", { recursive: true, force: true });
await buildKernel(process.argv.includes("--checked"));

const common: BuildOptions = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  packages: "external",
  // Writes constants into the code, and keeps names for stack traces.
  minifySyntax: true,
  logLevel: "warning",
};
await build({ ...common, entryPoints: libraryEntries, outdir: "dist", format: "esm", splitting: true });
// A thread starts sooner from one file.
await build({
  ...common,
  entryPoints: { worker: "src/pool/worker.ts", tasks: "src/tasks.ts" },
  outdir: "dist",
  format: "esm",
});
// Node starts soonest from one CommonJS file. A module behind `import()` runs only when a job needs it.
await build({
  ...common,
  entryPoints: { "cli-files": "src/cli/main-files.ts", "cli-all": "src/cli/main-all.ts" },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  format: "cjs",
  minify: true,
  inject: ["scripts/module-url.ts"],
  alias: {
    ...Object.fromEntries(BUNDLED.map(([name, entry]) => [name, `./node_modules/${name}/${entry}`])),
    "node:child_process": "./scripts/no-child-process.ts",
  },
  footer: { js: BUNDLED.map(([name, , license]) => licenseOf(name, license)).join("\n") },
});
await build({ entryPoints: ["src/cli/launch.cts"], outfile: "dist/cli.cjs" });
