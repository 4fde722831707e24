// Whole commands, start-up included, against workers that are already running. All of it is on this machine.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { REDIS_SERVER, spawnWorker, startRedis } from "../../test/support/redis-server.js";
import { CLI, DATA, generated } from "../files/support.js";
import { isWanted, race, scaled } from "../harness.js";

const STATIONS = "cluster stations";
const PART_COST = "cluster cost a part";
const WORKER_COUNT = 2;
const QUERY = ["--no-header", "--by", "1", "--select", "min(2), mean(2), max(2)"];
/** With this chunk size a part is at most 32 KiB: enough to hold every station, and too little to take any time. */
const TINY_CHUNK_BYTES = 32;

async function agg(input: string, name: string, ...flags: string[]): Promise<string> {
  const output = join(DATA, `cluster-${name}.csv`);
  await promisify(execFile)(process.execPath, [CLI, "agg", input, ...QUERY, ...flags, "-o", output]);
  return readFileSync(output, "utf8");
}

/** The difference between a job of few parts and one of many, in workers' time for each part more. */
async function printPartCost(redis: Awaited<ReturnType<typeof startRedis>>): Promise<void> {
  const countParts = async (): Promise<number> => Number(await redis.client.get("bull:millrace:id"));
  const input = generated("stations", scaled(4e6), "txt");
  const measure = async (...flags: string[]): Promise<{ ms: number; parts: number; text: string }> => {
    const [partsBefore, startMs] = [await countParts(), performance.now()];
    const text = await agg(input, "parts", "--cluster", redis.url, ...flags);
    return { ms: performance.now() - startMs, parts: (await countParts()) - partsBefore, text };
  };
  const best = async (...flags: string[]): ReturnType<typeof measure> =>
    [await measure(...flags), await measure(...flags)].sort((a, b) => a.ms - b.ms)[0];
  const few = await best();
  const many = await best("--chunk-size", String(TINY_CHUNK_BYTES));
  if (few.text !== many.text) throw new Error(`${PART_COST}: the results disagree`);
  const costMs = ((many.ms - few.ms) * WORKER_COUNT) / (many.parts - few.parts);
  const runs = [few, many].map(({ parts, ms }) => `${parts} parts ${(ms / 1000).toFixed(3)} s`).join(", ");
  console.log(`${PART_COST}: ${costMs.toFixed(2)} ms of a worker's time | ${runs}`);
}

if (REDIS_SERVER && (isWanted(STATIONS) || isWanted(PART_COST))) {
  const redis = await startRedis();
  const workers = await Promise.all(
    Array.from({ length: WORKER_COUNT }, () => spawnWorker(redis.url, ["--threads", "1", "--folder", DATA])),
  );
  try {
    if (isWanted(STATIONS)) {
      const input = generated("stations", scaled(3e8), "txt");
      await race({
        name: STATIONS,
        target: 0.8,
        millrace: () => agg(input, "remote", "--cluster", redis.url),
        peers: { "two local threads": () => agg(input, "local", "--threads", String(WORKER_COUNT)) },
      });
    }
    if (isWanted(PART_COST)) await printPartCost(redis);
  } finally {
    await Promise.all(workers.map((worker) => worker.stop("SIGTERM")));
    await redis.close();
  }
}
