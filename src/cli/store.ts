import type { Command } from "commander";
import type { ReadFlags, TrimFlags } from "./store-actions.js";

const TIME_HELP =
  "\nA time is a date in UTC (2026-03-01), a date and time with its zone (2026-03-01T12:00Z), or an age (2h).";

const actions = (): Promise<typeof import("./store-actions.js")> => import("./store-actions.js");

export function addStoreCommand(program: Command): void {
  const store = program.command("store").description("keep events by topic in a folder, and read them back in order");

  store
    .command("append")
    .description("store each line of the input as an event; blank lines are skipped")
    .argument("<folder>", "the store, which is created if need be")
    .argument("<topic>")
    .argument("[files...]", "text, gzipped or not (default: standard input)")
    .action(async (folder: string, topic: string, files: string[]) => (await actions()).append(folder, topic, files));

  store
    .command("read")
    .description("print the events of some topics, merged by id, an event a line")
    .argument("<folder>")
    .argument("[topics...]", "default: all")
    .option("--gt <id>", "only ids above this")
    .option("--gte <id>", "only ids from this up")
    .option("--lt <id>", "only ids below this")
    .option("--lte <id>", "only ids up to this")
    .option("--after <id>", "resume past this id, in the direction of the read")
    .option("--since <time>", "only events at or after this time")
    .option("--until <time>", "only events before this time")
    .option("-r, --reverse", "newest first")
    .option("-n, --limit <count>", "print at most this many")
    .option("-f, --follow", "wait for new events")
    .option("--meta", "print JSON Lines with each event's topic, id and time")
    .addHelpText("after", TIME_HELP)
    .action(async (folder: string, topics: string[], flags: ReadFlags) =>
      (await actions()).read(folder, topics, flags),
    );

  store
    .command("topics")
    .description("list the topics, with their counts, ids and times")
    .argument("<folder>")
    .option("--json", "print JSON Lines")
    .action(async (folder: string, { json }: { json?: true }) => (await actions()).listTopics(folder, json));

  store
    .command("trim")
    .description("remove the oldest events of some topics")
    .argument("<folder>")
    .argument("[topics...]")
    .option("--all", "trim every topic")
    .option("--lt <id>", "remove ids below this")
    .option("--lte <id>", "remove ids up to this")
    .option("--until <time>", "remove events before this time")
    .option("--older-than <age>", "remove events older than this, such as 30d")
    .option("--compact", "give the disk space back now, by rewriting the store")
    .addHelpText("after", TIME_HELP)
    .action(async (folder: string, topics: string[], flags: TrimFlags) =>
      (await actions()).trim(folder, topics, flags),
    );

  store
    .command("backup")
    .description("copy the store as it is now, beside any writer; the copy is whole or absent")
    .argument("<folder>", "the store")
    .argument("<copy>", "a folder that is missing or empty")
    .option("--salvage", "copy in spite of a damaged or missing log, giving up the appends from the damage on")
    .action(async (folder: string, copy: string, { salvage }: { salvage?: true }) =>
      (await actions()).backup(folder, copy, salvage),
    );
}
