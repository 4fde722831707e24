import type { Command } from "commander";
import { oneBrc } from "../api/one-brc.js";
import { invalidOption } from "../common/errors.js";
import { escapeControls } from "../common/escape-controls.js";
import { chooseFormat } from "../formats/choose-format.js";
import { isTerminal, writeOutput } from "../io/output/write-output.js";
import type { FileFlags } from "./file-command.js";
import { withFiles, withTerminal } from "./file-command.js";
import { addClusterOptions, addExamples, addResourceOptions } from "./shared-options.js";

export function addOneBrcCommand(program: Command): void {
  const command = program
    .command("1brc")
    .description("the One Billion Row Challenge: min, mean and max by name, from rows of name;value")
    .argument("[files...]", "(default: standard input)")
    .option("-o, --output <file>", "write here, whole or not at all")
    .option("--on-error <action>", "fail (the default) or skip, for bad rows")
    .action(async (files: string[], flags: FileFlags) => {
      await withFiles(files, (inputs) =>
        withTerminal(flags, async ({ output, ...options }) => {
          if (chooseFormat({ output }))
            throw invalidOption(`cannot write ${output}: 1brc gives one line of text, so use .txt, or agg for a table`);
          await writeOutput(
            output,
            async (write) => {
              const result = await oneBrc(inputs, options);
              await write(`${isTerminal(output) ? escapeControls(result) : result}\n`);
            },
            options,
          );
        }),
      );
    });
  addExamples(addClusterOptions(addResourceOptions(command)), [
    "generate stations --rows 1e8 -o measurements.txt",
    "1brc measurements.txt",
  ]);
}
