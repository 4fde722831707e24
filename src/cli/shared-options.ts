// The options that the commands on files share. Their names are the library's, so they are passed on as they are.
import type { Command } from "commander";

export const FILES_HELP = "CSV, TSV, JSON Lines or plain lines, gzipped or not (default: standard input)";

/** An option that is given twice adds to its list. */
export function appendItems(value: string, earlier: string | undefined): string {
  return earlier ? `${earlier},${value}` : value;
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function addWhereOption(command: Command): Command {
  const help = `keep only these records, as in "status >= 500 and path like '/api%'"`;
  return command.option("--where <condition>", help, collect);
}

export function addResultOptions(command: Command): Command {
  return command
    .option("--limit <rows>", "give only the first rows")
    .option("--offset <rows>", "pass over this many rows first")
    .option("--infer-types", "in JSON output, give columns of numbers as numbers");
}

/** What the commands that give records take. */
export function addRecordOptions(command: Command): Command {
  const help =
    "columns and expressions, as in 'id, price * qty as total' or '* exclude (note)' (default: whole records)";
  return addResultOptions(addWhereOption(command).option("--select <columns>", help, appendItems));
}

export function addInputOptions(command: Command): Command {
  return command
    .optionsGroup("Input (found from each file unless given):")
    .option("--input-format <format>", "csv, tsv, jsonl or lines")
    .option("-d, --delimiter <char>", "the character between fields, or tab")
    .option("--header", "the first row holds the names")
    .option("--no-header", "the first row is a record")
    .option("--no-quoting", "double quotes are ordinary text")
    .option("--skip <lines>", "pass over this many lines at the top")
    .option("--comment <char>", "ignore lines that start with this")
    .option("--totals <action>", "skip or keep a last row that looks like totals")
    .option("--decimal <mark>", "the decimal mark: . or ,")
    .option("--encoding <name>", "such as windows-1252, if not UTF-8")
    .option("--timezone <zone>", "for times with no offset, buckets and time functions (default: UTC)")
    .option("--date-format <format>", "dmy, mdy, or a pattern such as '%d/%m/%Y %H:%M'")
    .optionsGroup("Bad records:")
    .option("--on-error <action>", "fail (the default) or skip")
    .option("--rejects <file>", "skip bad records, and keep them in this file");
}

export function addOutputOptions(command: Command, byDefault: string): Command {
  return command
    .optionsGroup("Output:")
    .option("-o, --output <file>", "write here, whole or not at all")
    .option("--format <format>", `table, csv, tsv, jsonl or excel (default: ${byDefault})`);
}

export function addResourceOptions(command: Command): Command {
  return command
    .optionsGroup("Resources:")
    .option("--threads <count>", "(default: the cores, or fewer for a small input or little memory)")
    .option("--memory <size>", "spill to temporary files past this (default: a quarter of memory)")
    .option("--tmp <folder>", "where temporary files go")
    .option("--chunk-size <size>", "how much a thread reads at a time (default: 512K)")
    .option("--quiet", "show no progress");
}

export function addClusterOptions(command: Command): Command {
  return command
    .optionsGroup("Cluster:")
    .option("--cluster <url>", "run on the workers of this Redis or Valkey, as in redis://localhost")
    .option("--cluster-wait <duration>", "give up after this long with no worker or no server (default: 30s)");
}

export function addExamples(command: Command, examples: string[]): Command {
  return command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  millrace ${example}`).join("\n")}`);
}
