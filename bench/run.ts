// npm run bench -- [SUITE [PATTERN]]: runs the races of bench/suites whose names match.
// npm run bench -- chart: draws the README's chart from the latest outcomes.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { drawChart } from "./chart.js";
import { DATA } from "./files/support.js";
import { type Outcome, outcomes } from "./harness.js";

const suites = readdirSync(new URL("suites", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
const wanted = process.argv[2];
const latestPath = join(DATA, "outcomes.json");
const latest: Record<string, Outcome> = existsSync(latestPath) ? JSON.parse(readFileSync(latestPath, "utf8")) : {};

if (wanted === "chart") {
  drawChart(latest);
} else if (wanted === undefined || suites.includes(wanted)) {
  console.log(`Node ${process.versions.node}, ${cpus().length} ${process.arch} cores`);
  for (const suite of wanted ? [wanted] : suites) await import(`./suites/${suite}.js`);
  for (const outcome of outcomes) latest[outcome.name] = outcome;
  writeFileSync(latestPath, JSON.stringify(latest));
} else {
  throw new Error(`the suites are: ${suites.join(", ")}`);
}
