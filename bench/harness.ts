import { isDeepStrictEqual } from "node:util";

/** Does the work once and returns something small by which its result can be compared. */
export type Contender = () => unknown;

export interface Race {
  name: string;
  millrace: Contender;
  peers: Record<string, Contender>;
  /** The ratio to the fastest peer that the project holds itself to. */
  target?: number;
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

export async function takeTurn(entry: Race, name: string, run: Contender): Promise<{ ms: number; returned: unknown }> {
  await entry.prepare?.(name);
  const start = performance.now();
  const returned = await run();
  return { ms: performance.now() - start, returned };
}

/** Runs the contenders in turn, fails if their results differ, and prints the ratio of their best times. */
async function racePeers(entry: Race): Promise<void> {
  const { digest = (returned: unknown) => returned, agree = isDeepStrictEqual } = entry;
  const contenders = Object.entries({ millrace: entry.millrace, ...entry.peers });
  const bestMs: Record<string, number> = {};
  let expected: unknown;
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, run] of contenders) {
      const { ms, returned } = await takeTurn(entry, name, run);
      bestMs[name] = Math.min(bestMs[name] ?? Infinity, ms);
      if (round > 0) continue;
      const result = await digest(returned as never);
      if (name === "millrace") expected = result;
      else if (!(await agree(expected as never, result as never))) throw new Error(`${entry.name}: ${name} disagrees`);
    }
  }
  const [fastestPeer] = Object.keys(entry.peers).sort((a, b) => bestMs[a] - bestMs[b]);
  const ratio = bestMs[fastestPeer] / bestMs.millrace;
  outcomes.push({ name: entry.name, ratio, fastestPeer });
  const times = contenders.map(([name]) => `${name} ${formatTime(bestMs[name], entry.items)}`).join(", ");
  const verdict = entry.target ? ` (target ${entry.target}x${ratio < entry.target ? ", MISSED" : ""})` : "";
  console.log(`${entry.name}: ${ratio.toFixed(2)}x${verdict} | ${times}`);
}

function formatTime(ms: number, items: number | undefined): string {
  return items ? `${((ms * 1e6) / items).toFixed(1)} ns` : `${(ms / 1000).toFixed(3)} s`;
}
