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
await build({
  entryPoints: [
    ...libraryEntries,
    { in: "src/cli/main.ts", out: "cli" },
    { in: "src/pool/worker.ts", out: "worker" },
    { in: "src/aggregate/tasks.ts", out: "aggregate-tasks" },
    { in: "src/runs/tasks.ts", out: "run-tasks" },
    { in: "src/generate/tasks.ts", out: "generate-tasks" },
  ],
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  packages: "external",
  logLevel: "warning",
});
chmodSync("dist/cli.js", 0o755);
