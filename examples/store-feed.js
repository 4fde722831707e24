// One feed across a user's chats: the newest page, the page before it, and then live messages.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openStore } from "millrace/store";

const folder = await mkdtemp(join(tmpdir(), "feed-"));
const store = await openStore(folder);
await store.append([
  { topic: "chat/garden", data: "The beans are up" },
  { topic: "chat/books", data: "Chapter 3 by Friday?" },
  { topic: "chat/chess", data: "e4" },
  { topic: "chat/garden", data: "So are the slugs" },
  { topic: "chat/books", data: "Make it Monday" },
]);

const chats = ["chat/garden", "chat/books"];

async function show(title, options) {
  console.log(title);
  const events = [];
  for await (const event of store.read(chats, options)) {
    console.log(`  ${event.id} ${event.topic}: ${event.data}`);
    events.push(event);
  }
  return events;
}

const newest = await show("Newest", { reverse: true, limit: 2 });
await show("Older", { reverse: true, limit: 2, after: newest.at(-1) });

const live = show("Live", { after: newest[0], follow: true, limit: 1 });
await store.append([{ topic: "chat/garden", data: "Rain at last" }]);
await live;

await store.close();
await rm(folder, { recursive: true });
