// Spelling distance does not lead from --group-by to --by, so the names that other tools use are listed.
import type { Command, CommanderError } from "commander";

/** What to write, and the flags that people try for it. The first that the command has is offered. */
const TRIED_FOR: [advice: string, tried: string[]][] = [
  ["--order-by", ["--sort", "--sort-by", "--order", "--orderby"]],
  ["--by", ["--group-by", "--groupby", "--group", "-g", "--sort-by", "--order-by", "--key", "-k"]],
  ["--by COLUMN:num", ["--numeric", "--numeric-sort", "-n"]],
  ["--by COLUMN:desc", ["--desc", "--descending"]],
  ["--where", ["--filter", "-w"]],
  ["--select 'count(), sum(COLUMN)'", ["--sum", "--count", "--avg", "--mean", "--min", "--max", "--agg"]],
  ["--limit", ["--top", "--head", "-n"]],
  ["--delimiter", ["--sep", "--separator", "-t", "-F"]],
  ["--format jsonl", ["--json", "--jsonl"]],
  ["--json", ["--format"]],
  ["--timezone", ["--tz"]],
  ["--threads", ["--jobs", "-j", "--workers", "--parallel", "--cores"]],
  ["--workers", ["--threads", "--concurrency"]],
  ["--memory", ["--buffer-size", "--max-memory", "-S"]],
  ["--since", ["--from", "--start"]],
  ["--until", ["--to", "--end"]],
  ["--max-items", ["--batch-size"]],
  ["--dead-letter", ["--rejects"]],
  ["--rejects", ["--dead-letter"]],
];

/** Commander's error as one line, with a way forward. */
export function explainUsageError({ code, message }: CommanderError, program: Command): string {
  const [command, path] = commandInUse(program, program.name());
  const [summary, guess] = message.replace(/^error: /, "").split("\n");
  const flag = code === "commander.unknownOption" ? /'(--[^=']+|-.)/.exec(summary)?.[1] : undefined;
  const has = (advice: string): boolean => command.options.some(({ long }) => long === advice.split(" ")[0]);
  // In agg, -n can only mean a limit.
  const offers = TRIED_FOR.filter(([advice]) => !(command.name() === "agg" && advice.startsWith("--by COLUMN")));
  const [advice] = offers.find(([advice, tried]) => flag && tried.includes(flag) && has(advice)) ?? [];
  if (advice) return `${summary}: use ${advice}`;
  return guess ? `${summary} ${guess}` : `${summary.replace(/\.$/, "")}: see ${path} --help`;
}

function commandInUse(command: Command, path: string): [command: Command, path: string] {
  const inner = command.commands.find((candidate) => candidate.name() === command.args[0]);
  return inner ? commandInUse(inner, `${path} ${inner.name()}`) : [command, path];
}
