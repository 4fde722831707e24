// Bundles each entry point into a flat dist/, where the worker and the kernel sit beside every chunk.
import { chmodSync, readFileSync, rmSync } from "node:fs";
import { basename } from "node:path";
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
await build({
  entryPoints: [...libraryEntries, { in: "src/cli/main.ts", out: "cli" }, { in: "src/pool/worker.ts", out: "worker" }],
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
