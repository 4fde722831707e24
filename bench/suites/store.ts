import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { isWanted, type Race, race, scaled } from "../harness.js";
import { random, randomBytes } from "../random.js";
import { type BenchEvent, type Contender, DURABLE_PEERS, millrace, type Opener, PEERS } from "../store/contenders.js";

interface Workload {
  topics: number;
  events: number;
  perCall?: number;
  bytes?: number;
}

type Field = Record<string, Contender>;

const NEWEST = 50;
const MEMORY_LIMIT_MIB = 200;
const root = mkdtempSync(join(tmpdir(), "millrace-bench-"));
const noise = randomBytes(2 ** 16);

function topicNames({ topics }: Workload): string[] {
  return Array.from({ length: topics }, (_, number) => `topic-${number}`);
}

/** The events of each call, on topics picked at random. Up to 100,000 are made, and then used again. */
function callsOf(workload: Workload): BenchEvent[][] {
  const { events, perCall = 1000, bytes = 100 } = workload;
  const names = topicNames(workload);
  const count = Math.ceil(events / perCall);
  const made = Array.from({ length: Math.min(count, 1e5 / perCall) }, () =>
    Array.from({ length: perCall }, () => {
      const topicNumber = Math.floor(random() * names.length);
      const start = Math.floor(random() * (noise.length - bytes));
      return { topic: names[topicNumber], topicNumber, data: noise.subarray(start, start + bytes) };
    }),
  );
  return Array.from({ length: count }, (_, index) => made[index % made.length]);
}

async function openField(peers: Record<string, Opener>, durable: boolean): Promise<Field> {
  const field: Field = {};
  for (const [name, open] of Object.entries({ millrace, ...peers }))
    field[name] = await open(join(root, name), durable);
  return field;
}

async function closeField(field: Field): Promise<void> {
  for (const contender of Object.values(field)) await contender.close();
}

async function removeField(field: Field): Promise<void> {
  await closeField(field);
  for (const name of Object.keys(field)) rmSync(join(root, name), { recursive: true });
}

function entrants(peers: Record<string, Opener>, run: (name: string) => unknown): Pick<Race, "millrace" | "peers"> {
  return {
    millrace: () => run("millrace"),
    peers: Object.fromEntries(Object.keys(peers).map((name) => [name, () => run(name)])),
  };
}

async function appendAll(contender: Contender, calls: BenchEvent[][], callers = 1): Promise<Contender> {
  let next = 0;
  const caller = async (): Promise<void> => {
    while (next < calls.length) await contender.append(calls[next++]);
  };
  await Promise.all(Array.from({ length: callers }, caller));
  return contender;
}

async function raceAppends(
  name: string,
  workload: Workload,
  { target, durableCallers }: { target?: number; durableCallers?: number } = {},
): Promise<void> {
  if (!isWanted(name)) return;
  const calls = callsOf(workload);
  const peers = durableCallers ? DURABLE_PEERS : PEERS;
  let field: Field = {};
  await race({
    name,
    target,
    items: calls.length * calls[0].length,
    async prepare() {
      await removeField(field);
      field = await openField(peers, durableCallers !== undefined);
    },
    ...entrants(peers, (contender) => appendAll(field[contender], calls, durableCallers)),
    digest: (contender: Contender) => contender.readAll(topicNames(workload)),
  });
  await removeField(field);
}

/** Every contender is filled, closed and opened again, so that it reads from its files. */
async function raceReads(
  name: string,
  workload: Workload,
  read: "readAll" | "readMerged" | "newest",
  target?: number,
): Promise<void> {
  if (!isWanted(name)) return;
  const calls = callsOf(workload);
  const topics = topicNames(workload);
  const filled = await openField(PEERS, false);
  for (const contender of Object.values(filled)) await appendAll(contender, calls);
  await closeField(filled);
  const field = await openField(PEERS, false);
  await race({
    name,
    target,
    items: read === "newest" ? undefined : calls.length * calls[0].length,
    ...entrants(PEERS, (contender) => field[contender][read](topics, NEWEST)),
  });
  await removeField(field);
}

async function measureMemory(name: string, workload: Required<Workload>): Promise<void> {
  if (!isWanted(name)) return;
  const path = join(root, "large");
  const calls = callsOf(workload);
  await (await appendAll(await millrace(path, false), calls)).close();
  const script = fileURLToPath(new URL("../store/read-memory.mjs", import.meta.url));
  const [count, peak, seconds] = execFileSync(process.execPath, [script, path], { encoding: "utf8" })
    .split(" ")
    .map(Number);
  rmSync(path, { recursive: true });
  if (count !== calls.length * workload.perCall) throw new Error(`${name}: read ${count} events`);
  const verdict = `limit ${MEMORY_LIMIT_MIB} MiB${peak > MEMORY_LIMIT_MIB ? ", MISSED" : ""}`;
  console.log(
    `${name}: ${peak.toFixed(0)} MiB (${verdict}) | ${((count * workload.bytes) / 1e9).toFixed(2)} GB of data in ${seconds.toFixed(1)} s`,
  );
}

try {
  await raceAppends("store append, 16 topics", { topics: 16, events: scaled(1e6) }, { target: 3 });
  const smallEvents = { topics: 25, events: scaled(7e5), perCall: 500, bytes: 60 };
  await raceAppends("store append, 60-byte events", smallEvents);
  await raceAppends("store append, 10,000 topics", { topics: 10_000, events: scaled(3e5) });
  await raceAppends(
    "store durable append, 100 callers",
    { topics: 100, events: scaled(1e4), perCall: 1 },
    { durableCallers: 100 },
  );

  await raceReads("store read, 16 topics, against a plain scan", { topics: 16, events: scaled(1e6) }, "readAll", 5);
  await raceReads("store read, 60-byte events, against a plain scan", smallEvents, "readAll");
  await raceReads(
    "store read, written one at a time, against a plain scan",
    { topics: 1, events: scaled(5e4), perCall: 1 },
    "readAll",
    1,
  );
  for (const topics of [3, 300, 10_000]) {
    await raceReads(
      `store merged read, ${topics.toLocaleString("en")} topics`,
      { topics, events: scaled(3e5) },
      "readMerged",
    );
  }
  await raceReads(`store newest ${NEWEST} of 1,000 topics`, { topics: 1000, events: scaled(2e5) }, "newest");

  for (const topics of [16, 300, 1000, 10_000]) {
    const workload = { topics, events: scaled(3e6), perCall: 10_000, bytes: 1000 };
    await measureMemory(`store memory, ${topics.toLocaleString("en")} topics`, workload);
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
