import { once } from "node:events";
import { invalidOption, MillraceError } from "../common/errors.js";
import { parseCount, parseDuration } from "../common/units.js";
import { millisecondsOf, parseTimeBound } from "../formats/text/time-literal.js";
import { ALL_TOPICS, openStore, type Store, type StoreOptions, type Topics } from "../store/index.js";
import { parseTopics } from "../store/query.js";
import { interruptSignal, report, standardOutput } from "./process.js";
import { appendLines, checkReadable } from "./store-input.js";
import { formatEvents, formatTopics } from "./store-output.js";

type Texts<Name extends string> = Partial<Record<Name, string>>;
type Switches<Name extends string> = Partial<Record<Name, true>>;

export type ReadFlags = Texts<"gt" | "gte" | "lt" | "lte" | "after" | "since" | "until" | "limit"> &
  Switches<"reverse" | "follow" | "meta">;
export type TrimFlags = Texts<"lt" | "lte" | "until" | "olderThan"> & Switches<"all" | "compact">;

export async function append(folder: string, topic: string, files: string[]): Promise<void> {
  parseTopics(topic);
  // Without a topic, a file's name is taken for one.
  if (files.length === 0 && process.stdin.isTTY)
    throw invalidOption(`name a file after the topic "${topic}", pipe lines in, or give - to type them`);
  await checkReadable(files);
  await withStore(folder, {}, (store, signal) => appendLines(store, topic, files, signal));
}

export async function read(folder: string, names: string[], flags: ReadFlags): Promise<void> {
  const { reverse, follow, meta } = flags;
  const options = {
    ...parseCounts(flags, ["gt", "gte", "lt", "lte", "after", "limit"]),
    since: parseTime(flags.since, "--since"),
    until: parseTime(flags.until, "--until"),
    reverse,
    follow,
  };
  await withStore(folder, { readOnly: true }, async (store, signal) => {
    // A follower may be waiting for a topic's first event.
    if (!follow) await checkTopics(store, folder, names);
    for await (const events of store.readBatches(orAll(names), { ...options, signal })) {
      const { output, refusal } = formatEvents(events, meta, standardOutput().isTTY);
      if (!standardOutput().write(output)) await once(standardOutput(), "drain", { signal }).catch(() => {});
      if (refusal) throw refusal;
    }
  });
}

export function listTopics(folder: string, json: boolean | undefined): Promise<void> {
  return withStore(folder, { readOnly: true }, async (store) => {
    standardOutput().write(formatTopics(await store.topics(), json, standardOutput().isTTY));
  });
}

export async function trim(folder: string, names: string[], flags: TrimFlags): Promise<void> {
  if (names.length > 0 === (flags.all ?? false)) throw invalidOption("name the topics to trim, or give --all");
  if ((flags.lt ?? flags.lte ?? flags.until ?? flags.olderThan) === undefined) {
    throw invalidOption("say what to trim, with --lt, --lte, --until or --older-than");
  }
  const bounds = {
    ...parseCounts(flags, ["lt", "lte"]),
    until: parseTime(flags.until, "--until"),
    olderThan: flags.olderThan === undefined ? undefined : Math.round(parseDuration(flags.olderThan, "--older-than")),
  };
  await withStore(folder, { create: false }, async (store, signal) => {
    await checkTopics(store, folder, names);
    const removed = await store.trim(orAll(names), { ...bounds, signal });
    report(`removed ${removed} ${removed === 1 ? "event" : "events"}`);
    if (flags.compact) await store.compact({ signal });
  });
}

export function backup(folder: string, copy: string, salvage: boolean | undefined): Promise<void> {
  return withStore(folder, { readOnly: true, salvage }, (store, signal) => store.backup(copy, { signal }));
}

async function withStore(
  folder: string,
  options: StoreOptions,
  work: (store: Store, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const signal = interruptSignal();
  const store = await openStore(folder, { ...options, signal });
  await work(store, signal).finally(() => store.close());
}

function orAll(names: string[]): Topics {
  return names.length > 0 ? names : ALL_TOPICS;
}

async function checkTopics(store: Store, folder: string, names: string[]): Promise<void> {
  const known = new Set((await store.topics(names)).map(({ topic }) => topic));
  const unknown = names.find((name) => !known.has(name));
  if (unknown === undefined) return;
  const advice = unknown.includes(",") ? "put spaces between topics" : "millrace store topics lists them";
  throw new MillraceError("NOT_FOUND", `${folder} has no topic "${unknown}": ${advice}`);
}

function parseCounts<Name extends string>(flags: Texts<NoInfer<Name>>, names: Name[]): Partial<Record<Name, number>> {
  const counts: Partial<Record<Name, number>> = {};
  for (const name of names) {
    const text = flags[name];
    if (text !== undefined) counts[name] = parseCount(text, `--${name}`);
  }
  return counts;
}

function parseTime(text: string | undefined, option: string): number | undefined {
  return text === undefined ? undefined : millisecondsOf(parseTimeBound(text, option));
}
