// Bundles each entry point into a flat dist/, where the worker and the kernel sit beside every chunk.
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
import asc from "assemblyscript/asc";
import { build } from "esbuild";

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

const common = {
  bundle: true,
  platform: "node",
  target: "node20.19",
  packages: "external",
  logLevel: "warning",
} as const;
await build({ ...common, entryPoints: libraryEntries, outdir: "dist", format: "esm", splitting: true });
// A thread or a command starts sooner from one file, and the command sooner again as CommonJS.
await build({
  ...common,
  entryPoints: { worker: "src/pool/worker.ts", tasks: "src/tasks.ts" },
  outdir: "dist",
  format: "esm",
});
await build({
  ...common,
  entryPoints: ["src/cli/main.ts"],
  outfile: "dist/cli.cjs",
  format: "cjs",
  minify: true,
  define: { "import.meta.url": "bundleUrl" },
  banner: { js: '"use strict";const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
});
chmodSync("dist/cli.cjs", 0o755);
