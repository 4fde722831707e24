// A user's own job over a quoted CSV: on the pool with splitFile, and on csv-parse.
import { createReadStream } from "node:fs";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse";
import { buildSync } from "esbuild";
import { createPool, splitFile, taskAt } from "millrace";
import { addScores, pointsOf, type Scores } from "../../examples/pool-score-task.js";
import { generated } from "../files/support.js";
import { isWanted, race, scaled } from "../harness.js";

const NAME = "a task over splitFile";
const shared = { watched: ["fragile", "gift"] };

async function scoreWithCsvParse(path: string): Promise<Scores> {
  const scores: Scores = new Map();
  // Arrays and a data listener are its fastest way.
  const parser = createReadStream(path).pipe(parse({ from: 2, record_delimiter: "\r\n" }));
  parser.on("data", ([, , region, , , amount, note]: string[]) => {
    scores.set(region, (scores.get(region) ?? 0) + pointsOf(amount, note, shared.watched));
  });
  await new Promise((resolve, reject) => parser.on("end", resolve).on("error", reject));
  return scores;
}

if (isWanted(NAME)) {
  const path = generated("orders", scaled(2e6), "csv");
  const outfile = fileURLToPath(new URL("../node_modules/.cache/score.mjs", import.meta.url));
  buildSync({
    entryPoints: [fileURLToPath(new URL("../../examples/pool-score-task.ts", import.meta.url))],
    outfile,
    format: "esm",
  });
  const score = taskAt<typeof import("../../examples/pool-score-task.js")>(outfile);
  const pool = createPool();
  const scoreOnPool = (columns?: string[]): Promise<Scores> =>
    pool.run(score, {
      parts: splitFile(path, { columns }),
      shared,
      initial: new Map() as Scores,
      merge: addScores,
    });
  const peers = { "csv-parse": () => scoreWithCsvParse(path) };
  await race({ name: `${NAME}, all columns`, target: 5, millrace: () => scoreOnPool(), peers });
  await race({
    name: `${NAME}, three columns`,
    target: 5,
    millrace: () => scoreOnPool(["region", "amount", "note"]),
    peers,
  });
  await pool.close();
}
