// npm run bench -- [SUITE [PATTERN]]: runs the races of bench/suites whose names match.
// npm run bench -- against COMMIT [SUITE [PATTERN]]: runs them against another commit, in place of the peers.
// npm run bench -- chart: draws the README's chart from the latest outcomes.
// BENCH_SCALE scales the inputs, BENCH_SEED varies the files among them, and BENCH_ROUNDS=0 only compares results.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { raceCommits } from "./against/race-commits.js";
import { drawChart } from "./chart.js";
import { DATA } from "./files/support.js";
import { type Outcome, outcomes } from "./harness.js";

const suites = readdirSync(new URL("suites", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
const [, revision, ...rest] = process.argv[2] === "against" ? process.argv.slice(2) : [];
if (process.argv[2] === "against" && !revision) throw new Error("name the commit to race against");
const [wanted, pattern = ""] = revision ? rest : process.argv.slice(2);
const latestPath = join(DATA, "outcomes.json");
const latest: Record<string, Outcome> = existsSync(latestPath) ? JSON.parse(readFileSync(latestPath, "utf8")) : {};

if (wanted === "chart") {
  drawChart(latest);
} else if (wanted === undefined || suites.includes(wanted)) {
  console.log(`Node ${process.versions.node}, ${cpus().length} ${process.arch} cores`);
  const chosen = wanted ? [wanted] : suites;
  await (revision ? runAgainst(revision, chosen) : runWithPeers(chosen));
} else {
  throw new Error(`the suites are: ${suites.join(", ")}`);
}

async function runWithPeers(chosen: string[]): Promise<void> {
  for (const suite of chosen) await import(`./suites/${suite}.js`);
  for (const outcome of outcomes) latest[outcome.name] = outcome;
  writeFileSync(latestPath, JSON.stringify(latest));
}

async function runAgainst(revision: string, chosen: string[]): Promise<void> {
  const flagged = await raceCommits(revision, chosen, pattern);
  if (flagged.length === 0) return;
  console.log(`Flagged: ${flagged.join("; ")}`);
  process.exitCode = 1;
}
