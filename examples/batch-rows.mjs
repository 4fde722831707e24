// node examples/batch-rows.mjs
// A sink that fails once and refuses negative amounts: every good row is still stored, once.
import { createBatcher, InvalidRowsError } from "millrace";

const stored = [];
let isDown = true;

const batcher = createBatcher({
  maxItems: 4,
  maxWaitMs: 50,
  async write(rows) {
    if (isDown) {
      isDown = false;
      throw new Error("connection reset");
    }
    if (rows.some((row) => row.amount < 0)) throw new InvalidRowsError("an amount must not be negative");
    stored.push(...rows.map((row) => row.amount));
  },
  deadLetter(letters) {
    for (const { data, error } of letters) console.log(`dead letter ${data.amount}: ${error.message}`);
  },
  onError: (error) => console.log(error.message),
});

await Promise.all([10, 20, -30, 40, 50].map((amount) => batcher.add({ amount })));
await batcher.close();
console.log(`stored ${stored.join(", ")}`);
