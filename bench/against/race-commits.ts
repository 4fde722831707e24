// Races the working tree against a commit. Each runs the same suite in a process of its own, and only one runs at a time.
import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import { checkOut, ROOT } from "./checkout.js";
import type { Reply, Request } from "./side.js";
import { isSlower, median } from "./verdict.js";

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);

class Side {
  readonly label: string;
  readonly #child: ChildProcess;
  readonly #end: Promise<Reply>;

  constructor(label: string, root: string, suite: string, pattern: string) {
    this.label = label;
    this.#child = fork(join(root, "bench/against/side.ts"), [suite, pattern], {
      serialization: "advanced",
      stdio: ["ignore", "pipe", "inherit", "ipc"],
    });
    // A suite prints its own figures where it measures something other than a race, such as memory.
    createInterface(this.#child.stdout as Readable).on("line", (line) => console.log(`[${label}] ${line}`));
    this.#end = once(this.#child, "close").then(([code, signal]) =>
      code === 0 ? {} : { error: `its process ended with ${code ?? signal}` },
    );
  }

  /** Waits for the next reply. It has no name once the suite has ended. */
  ask(request?: Request): Promise<Reply> {
    if (request && this.#child.connected) this.#child.send(request);
    return Promise.race([once(this.#child, "message").then(([reply]) => reply), this.#end]);
  }

  /** Lets the suite run to its end with no more turns, so that it stops its servers and removes its files. */
  async finish(): Promise<void> {
    while ((await this.ask("next")).name !== undefined);
  }
}

/** Returns the rows that are slower, differ or could not be run. */
export async function raceCommits(revision: string, suites: string[], pattern: string): Promise<string[]> {
  const { folder, commit } = checkOut(revision);
  const flagged: string[] = [];
  for (const suite of suites) {
    // The working tree goes first, so it makes the inputs.
    const here = new Side("here", ROOT, suite, pattern);
    let ours = await here.ask();
    const there = new Side(commit, folder, suite, pattern);
    let theirs = await there.ask();
    while (ours.name !== undefined && ours.name === theirs.name) {
      const { line, isFlagged } = await compare([here, there]).catch((error) => ({
        line: error.message,
        isFlagged: true,
      }));
      console.log(`${ours.name}: ${line}`);
      if (isFlagged) flagged.push(ours.name);
      ours = await here.ask("next");
      theirs = await there.ask("next");
    }
    const [error, name] = [ours.error ?? theirs.error, ours.name ?? theirs.name];
    if (error || name) {
      console.log(`${suite}: FAILED, as ${ours.error ? here.label : there.label} did not finish: ${error ?? name}`);
      flagged.push(`the suite ${suite}`);
    }
    await here.finish();
    await there.finish();
  }
  return flagged;
}

async function compare(sides: Side[]): Promise<{ line: string; isFlagged: boolean }> {
  const run = async (side: Side, request: Request): Promise<Reply> => {
    const reply = await side.ask(request);
    if (reply.error) throw new Error(`FAILED | ${side.label}: ${reply.error}`);
    return reply;
  };
  // This first run also warms each side up.
  if (!isDeepStrictEqual(await run(sides[0], "check"), await run(sides[1], "check")))
    return { line: "RESULTS DIFFER", isFlagged: true };
  const times: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++)
    for (const place of round % 2 ? [0, 1] : [1, 0]) times[place].push((await run(sides[place], "time")).ms as number);
  const [ours, theirs] = times.map(median);
  const isFlagged = isSlower(ours, theirs);
  const medians = `${sides[0].label} ${ours.toFixed(1)} ms, ${sides[1].label} ${theirs.toFixed(1)} ms`;
  return { line: `${(theirs / ours).toFixed(2)}x${isFlagged ? " (SLOWER)" : ""} | ${medians}`, isFlagged };
}
