// node read-memory.mjs FOLDER: reads a whole store, and prints how many events it had, the peak memory in MiB and the
// seconds. Plain JavaScript, so that no TypeScript loader is counted.
import { readFileSync } from "node:fs";
import { ALL_TOPICS, openStore } from "millrace/store";

const store = await openStore(process.argv[2], { readOnly: true });
let count = 0;
for await (const events of store.readBatches(ALL_TOPICS)) count += events.length;
await store.close();
// Not `maxRSS`, which starts from that of the parent process.
const peakKiB = Number(/VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1]);
console.log(count, peakKiB / 2 ** 10, process.uptime());
