// Bundles each entry point into a flat dist/, where the worker and the kernel sit beside every chunk.
import { readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import asc from "assemblyscript/asc";
import { type BuildOptions, build } from "esbuild";

interface Entry {
  types: string;
  default: string;
}

const manifest: { exports: Record<string, Entry | string> } = JSON.parse(readFileSync("package.json", "utf8"));
const libraryEntries = Object.values(manifest.exports)
  .filter((entry) => typeof entry !== "string")
  .map((entry) => ({
    in: entry.types.replace("./dist/types/", "src/").replace(".d.ts", ".ts"),
    out: basename(entry.default, ".js"),
  }));

rmSync("dist", { recursive: true, force: true });
const kernel = await asc.main([], { stdout: process.stdout, stderr: process.stderr });
if (kernel.error) throw kernel.error;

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
  minifyWhitespace: true,
  inject: ["scripts/module-url.ts"],
  alias: { commander: "./node_modules/commander/index.js" },
  footer: { js: `/* Includes commander:\n\n${readFileSync("node_modules/commander/LICENSE", "utf8")}*/` },
});
await build({ entryPoints: ["src/cli/launch.cts"], outfile: "dist/cli.cjs" });
