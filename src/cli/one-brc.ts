import type { Command } from "commander";
import { escapeControls } from "../common/escape-controls.js";
import type { FileFlags } from "./file-command.js";
import { addClusterOptions, addExamples, addResourceOptions } from "./shared-options.js";

export function addOneBrcCommand(program: Command): void {
  const command = program
    .command("1brc")
    .description("the One Billion Row Challenge: min, mean and max by name, from rows of name;value")
    .argument("[files...]", "(default: standard input)")
    .option("-o, --output <file>", "write here, whole or not at all")
    .option("--on-error <action>", "fail (the default) or skip, for bad rows")
    .action(async (files: string[], flags: FileFlags) => {
      const { withFiles, withTerminal } = await import("./file-command.js");
      const { oneBrc } = await import("../aggregate/one-brc.js");
      const { writeOutput } = await import("../output/sink.js");
      await withFiles(files, (inputs) =>
        withTerminal(flags, async ({ output, ...options }) => {
          const result = await oneBrc(inputs, options);
          const isShown = (output as { isTTY?: boolean }).isTTY;
          await writeOutput(output, (write) => write(`${isShown ? escapeControls(result) : result}\n`));
        }),
      );
    });
  addExamples(addClusterOptions(addResourceOptions(command)), [
    "generate stations --rows 1e8 -o measurements.txt",
    "1brc measurements.txt",
  ]);
}
