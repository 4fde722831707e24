// node level.js FOLDER [INPUT]: stores each line of the input in classic-level, or with none prints what is stored.
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { ClassicLevel } from "classic-level";

const [folder, input] = process.argv.slice(2);
const db = new ClassicLevel(folder, { compression: false, writeBufferSize: 64 * 2 ** 20, blockSize: 32 * 2 ** 10 });
await db.open();
if (input) {
  let [id, rest] = [1e9, ""];
  for await (const text of createReadStream(input, { encoding: "utf8", highWaterMark: 2 ** 20 })) {
    const lines = (rest + text).split("\n");
    rest = lines.pop() as string;
    const batch = db.batch();
    for (const line of lines) batch.put(String(id++), line);
    await batch.write({ sync: true });
  }
} else {
  const values = db.values({ highWaterMarkBytes: 2 ** 20 });
  for (let page = await values.nextv(10_000); page.length > 0; page = await values.nextv(10_000)) {
    if (!process.stdout.write(`${page.join("\n")}\n`)) await once(process.stdout, "drain");
  }
}
await db.close();
