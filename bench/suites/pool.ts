import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { createPool, type Pool, splitRange, taskAt } from "millrace";
import { Piscina } from "piscina";
import { isWanted, race, scaled } from "../harness.js";

type Primes = typeof import("../../examples/pool-sum-task.js");

const THREADS = 2;

async function raceMap(name: string, pool: Pool, folder: string): Promise<void> {
  if (!isWanted(name)) return;
  const filename = join(folder, "double.mjs");
  writeFileSync(filename, "export default (n) => n * 2;");
  const double = taskAt<{ default(n: number): number }>(filename);
  const items = Array.from({ length: scaled(1e5) }, (_, n) => n);
  // Piscina can send a worker its next tasks early; the faster setting is the one that counts.
  const piscinas = [1, 256].map(
    (concurrentTasksPerWorker) =>
      new Piscina({
        filename,
        minThreads: THREADS,
        maxThreads: THREADS,
        recordTiming: false,
        concurrentTasksPerWorker,
      }),
  );
  const mapWithPiscina = (piscina: Piscina, values: number[]): Promise<number[]> =>
    Promise.all(values.map((value) => piscina.run(value)));
  const map = async (values: number[]): Promise<number[]> => {
    const results: number[] = [];
    for await (const result of pool.map(double, values)) results.push(result);
    return results;
  };
  const few = items.slice(0, 1000);
  await Promise.all([map(few), ...piscinas.map((piscina) => mapWithPiscina(piscina, few))]);
  await race({
    name,
    target: 10,
    items: items.length,
    millrace: () => map(items),
    peers: {
      piscina: () => mapWithPiscina(piscinas[0], items),
      "piscina, pipelined": () => mapWithPiscina(piscinas[1], items),
    },
  });
  await Promise.all(piscinas.map((piscina) => piscina.destroy()));
}

async function raceRun(name: string, pool: Pool, folder: string): Promise<void> {
  if (!isWanted(name)) return;
  const outfile = join(folder, "primes.mjs");
  const source = fileURLToPath(new URL("../../examples/pool-sum-task.ts", import.meta.url));
  buildSync({ entryPoints: [source], outfile, format: "esm" });
  const { default: sumPrimes }: Primes = await import(pathToFileURL(outfile).href);
  const sumOnPool = (end: number): Promise<number> =>
    pool.run(taskAt<Primes>(outfile), { parts: splitRange(end), initial: 0, merge: (sum, part) => sum + part });
  const end = scaled(1e7);
  await sumOnPool(scaled(1e6));
  sumPrimes({ start: 0, end: scaled(1e6) });
  await race({
    name,
    target: 1.8,
    millrace: () => sumOnPool(end),
    peers: { "one thread": () => sumPrimes({ start: 0, end }) },
  });
}

/** From no pool to a first result, and closed again. */
async function raceStart(name: string, folder: string): Promise<void> {
  const filename = join(folder, "negate.mjs");
  writeFileSync(filename, "export default (n) => -n;");
  await race({
    name,
    async millrace() {
      const pool = createPool({ threads: THREADS });
      const [result] = await pool.run(taskAt<{ default(n: number): number }>(filename), { parts: [1] });
      await pool.close();
      return result;
    },
    peers: {
      async piscina() {
        const piscina = new Piscina({ filename, minThreads: 0, maxThreads: THREADS, recordTiming: false });
        const result: number = await piscina.run(1);
        await piscina.destroy();
        return result;
      },
    },
  });
}

const folder = mkdtempSync(join(tmpdir(), "millrace-bench-"));
const pool = createPool({ threads: THREADS });
try {
  await raceMap("pool.map, trivial items", pool, folder);
  await raceRun("pool.run, uneven parts", pool, folder);
  await raceStart("pool.run, one part on a new pool", folder);
} finally {
  await pool.close();
  rmSync(folder, { recursive: true });
}
