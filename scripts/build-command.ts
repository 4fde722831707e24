// The command starts from one CommonJS bundle, compiled ahead of time: see src/cli/launch.cts.
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type BuildOptions, build } from "esbuild";

/** Each adds the functions that it runs to the cache. */
const FIRST_JOBS = [
  ["agg", "examples/sales.csv", "--by", "region", "--select", "sum(amount)"],
  ["merge", "examples/api.log", "examples/worker.log", "--by-time", "--threads", "2", "--chunk-size", "64"],
];
const SAVE_CACHE = `
  const script = require("./dist/cli.cjs");
  process.on("exit", () => require("node:fs").writeFileSync("dist/command.cache", script.createCachedData()));`;

export async function buildCommand(common: BuildOptions): Promise<void> {
  const { outputFiles } = await build({
    ...common,
    entryPoints: ["src/cli/main.ts"],
    format: "cjs",
    minify: true,
    write: false,
    alias: { commander: "./node_modules/commander/index.js" },
    define: { "import.meta.url": "bundleUrl" },
  });
  // A script from a cache cannot import by itself.
  const code = outputFiles[0].text.replaceAll(/\bimport\(/g, "importModule(");
  const bundle = `/* Includes commander:\n\n${readFileSync("node_modules/commander/LICENSE", "utf8")}*/
(function (require, filename, importModule) {
"use strict";
const bundleUrl = require("node:url").pathToFileURL(filename).href;
${code}})`;
  // ASCII is read at the speed of a copy; esbuild leaves other characters in regular expressions.
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync("dist/command.cjs", bundle.replaceAll(/[\u0080-\uffff]/g, escaped));
  writeFileSync("dist/command.cache", "");
  await build({ ...common, plugins: [], entryPoints: ["src/cli/launch.cts"], outfile: "dist/cli.cjs", format: "cjs" });
  chmodSync("dist/cli.cjs", 0o755);
  for (const job of FIRST_JOBS) {
    execFileSync(process.execPath, ["-e", SAVE_CACHE, ...job, "-o", "dist/first.csv"]);
    rmSync("dist/first.csv");
  }
}
