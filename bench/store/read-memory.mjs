// node read-memory.mjs FOLDER: reads a whole store and prints how many events it had and the peak memory in MiB.
// Plain JavaScript, so that no TypeScript loader is counted.
import { ALL_TOPICS, openStore } from "millrace/store";

const store = await openStore(process.argv[2], { readOnly: true });
let count = 0;
// Sampled, because the system's own peak for a process starts from that of its parent.
let peak = 0;
for await (const events of store.readBatches(ALL_TOPICS)) {
  count += events.length;
  peak = Math.max(peak, process.memoryUsage.rss());
}
await store.close();
console.log(count, peak / 2 ** 20);
