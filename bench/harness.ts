import { isDeepStrictEqual } from "node:util";
import { readRate, userMs } from "./machine.js";

/** Does the work once and returns something small by which its result can be compared. */
export type Contender = () => unknown;

export interface Targets {
  /** The ratio to the fastest peer that the project holds itself to. */
  target?: number;
  /** The ratio that tuning is headed for. */
  aim?: number;
}

export interface Race extends Targets {
  name: string;
  millrace: Contender;
  peers: Record<string, Contender>;
  /** The files that the contenders read. The page cache's rate for them is printed beside the result. */
  inputs?: string[];
  /** How many values, rows or events one run handles. */
  items?: number;
  /** Runs before each contender's turn, off the clock. */
  prepare?: (contender: string) => unknown;
  /** Turns what a contender returned into the thing to compare, off the clock. */
  digest?: (returned: never) => unknown;
  /** What two commits must agree on, where that is not the digest: the hash of a file in place of its path. */
  fingerprint?: (returned: never) => unknown;
  /** Defaults to deep equality. */
  agree?: (ours: never, theirs: never) => boolean | Promise<boolean>;
}

export interface Outcome {
  name: string;
  ratio: number;
  fastestPeer: string;
}

interface Timing {
  ms: number;
  userMs: number;
}

/** With none, the results are only compared. */
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const SCALE = Number(process.env.BENCH_SCALE ?? 1);

export const outcomes: Outcome[] = [];

/** A workload's size, shrunk or grown by BENCH_SCALE. */
export function scaled(size: number): number {
  return Math.max(1, Math.round(size * SCALE));
}

/** Whether the command line asks for this race; check it before costly set-up. */
export function isWanted(name: string): boolean {
  return new RegExp(process.argv[3] ?? "").test(name);
}

let runRace = racePeers;

/** Changes what the suites' races do. */
export function replaceRunner(runner: (entry: Race) => Promise<void>): void {
  runRace = runner;
}

export async function race(entry: Race): Promise<void> {
  if (isWanted(entry.name)) await runRace(entry);
}

export async function takeTurn(entry: Race, name: string, run: Contender): Promise<Timing & { returned: unknown }> {
  await entry.prepare?.(name);
  const userStart = userMs();
  const start = performance.now();
  const returned = await run();
  return { ms: performance.now() - start, userMs: userMs() - userStart, returned };
}

/** Prints the geometric mean of these races' ratios, if they were all timed. */
export function printMean(label: string, races: { name: string }[], targets: Targets): void {
  const ratios = outcomes.filter(({ name }) => races.some((entry) => entry.name === name)).map(({ ratio }) => ratio);
  if (ratios.length < races.length) return;
  const mean = ratios.reduce((product, ratio) => product * ratio) ** (1 / ratios.length);
  console.log(`${label}, geometric mean of ${ratios.length}: ${formatRatio(mean, targets)}`);
}

/** Fails if the contenders' results differ, then runs them in turn and prints the ratio of their best times. */
async function racePeers(entry: Race): Promise<void> {
  await compareResults(entry);
  if (ROUNDS === 0) return console.log(`${entry.name}: the results agree`);
  const best = await timeContenders(entry);
  const [fastestPeer] = Object.keys(entry.peers).sort((a, b) => best[a].ms - best[b].ms);
  const ratio = best[fastestPeer].ms / best.millrace.ms;
  outcomes.push({ name: entry.name, ratio, fastestPeer });
  const times = Object.entries(best).map(([name, timing]) => `${name} ${formatTiming(timing, entry.items)}`);
  const cache = entry.inputs ? ` | page cache ${(readRate(entry.inputs) / 1e9).toFixed(1)} GB/s` : "";
  console.log(`${entry.name}: ${formatRatio(ratio, entry)} | ${times.join(", ")}${cache}`);
}

async function compareResults(entry: Race): Promise<void> {
  const { digest = (returned: unknown) => returned, agree = isDeepStrictEqual } = entry;
  const resultOf = async (name: string, run: Contender): Promise<unknown> =>
    digest((await takeTurn(entry, name, run)).returned as never);
  const expected = await resultOf("millrace", entry.millrace);
  for (const [name, run] of Object.entries(entry.peers))
    if (!(await agree(expected as never, (await resultOf(name, run)) as never)))
      throw new Error(`${entry.name}: ${name} disagrees`);
}

async function timeContenders(entry: Race): Promise<Record<string, Timing>> {
  const best: Record<string, Timing> = {};
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, run] of Object.entries({ millrace: entry.millrace, ...entry.peers })) {
      const { ms, userMs } = await takeTurn(entry, name, run);
      if (round === 0 || ms < best[name].ms) best[name] = { ms, userMs };
    }
  }
  return best;
}

function formatRatio(ratio: number, { target, aim }: Targets): string {
  const verdict = `target ${target}x${target && ratio < target ? ", MISSED" : ""}${aim ? `; aim ${aim}x` : ""}`;
  return `${ratio.toFixed(2)}x${target ? ` (${verdict})` : ""}`;
}

function formatTiming({ ms, userMs }: Timing, items: number | undefined): string {
  if (items) return `${((ms * 1e6) / items).toFixed(1)} ns`;
  return `${(ms / 1000).toFixed(3)} s (user ${(userMs / 1000).toFixed(2)} s)`;
}
