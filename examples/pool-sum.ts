// A sum split in parts. Run it with: npx tsx examples/pool-sum.ts
import { createPool, splitRange, taskAt } from "millrace";

const limit = 2_000_000;
const sumPrimes = taskAt<typeof import("./pool-sum-task.js")>(new URL("./pool-sum-task.ts", import.meta.url));

const pool = createPool();
const total = await pool.run(sumPrimes, { parts: splitRange(limit), initial: 0, merge: (sum, part) => sum + part });
await pool.close();

console.log(`The primes below ${limit} sum to ${total}.`);
