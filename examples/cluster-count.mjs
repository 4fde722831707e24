// A group-by and a job of your own, on a cluster. With a Redis running:
//   millrace worker --cluster redis://localhost --task examples/cluster-count-task.mjs &
//   node examples/cluster-count.mjs redis://localhost examples/events.jsonl
import { aggregate, createPool, splitFile } from "millrace";
import { connectCluster } from "millrace/bullmq";

const [url, file] = process.argv.slice(2);
const executor = await connectCluster(url);
try {
  const [{ records }] = await aggregate(file, { select: { records: "count()" }, executor });
  console.log(`The group-by counts ${records} records.`);

  const task = new URL("./cluster-count-task.mjs", import.meta.url);
  const merge = (sum, count) => sum + count;
  const total = await createPool({ executor }).run(task, { parts: splitFile(file), initial: 0, merge });
  console.log(`The task counts ${total} records.`);
} finally {
  await executor.close();
}
