// A custom scorer over a CSV. Run it with: npx tsx examples/pool-score.ts examples/sales.csv
import { createPool, splitFile, taskAt } from "millrace";
import { addScores } from "./pool-score-task.js";

const score = taskAt<typeof import("./pool-score-task.js")>(new URL("./pool-score-task.ts", import.meta.url));

const pool = createPool();
const totals = await pool.run(score, {
  parts: splitFile(process.argv[2], { columns: ["region", "amount", "note"] }),
  shared: { watched: ["fragile", "gift"] },
  initial: new Map<string, number>(),
  merge: addScores,
});
await pool.close();

for (const [region, points] of [...totals].sort(([a], [b]) => (a < b ? -1 : 1))) console.log(`${region}: ${points}`);
