import { type DescribeOptions, type Description, describe } from "../api/describe.js";
import { chooseFormat, type OutputOptions } from "../formats/choose-format.js";
import { textOutput } from "../formats/row-output.js";
import { formatRows } from "../formats/text/row-format.js";
import type { Input } from "../io/input/source.js";
import { pathOf, writeOutput } from "../io/output/write-output.js";
import { report } from "./process.js";

const NAMES = ["column", "kind", "missing", "min", "max", "example"];
const FORMAT_NAMES = { csv: "CSV", tsv: "TSV", jsonl: "JSON Lines", lines: "Plain lines" };
const TABLE_CELL_CHARACTERS = 32;

export async function writeDescription(inputs: Input[], options: DescribeOptions & OutputOptions): Promise<void> {
  const { output: target, format: asked, ...reading } = options;
  const format = chooseFormat({ output: target, format: asked }) ?? (pathOf(target) ? "csv" : "table");
  const cellOf = (value: string | null): string => {
    const characters = [...(value ?? "")];
    const isCut = format === "table" && characters.length > TABLE_CELL_CHARACTERS;
    return isCut ? `${characters.slice(0, TABLE_CELL_CHARACTERS - 1).join("")}…` : (value ?? "");
  };
  await writeOutput(
    target,
    async (write) => {
      const description = await describe(inputs, reading);
      const rows = description.columns.map(({ name, kind, missing, min, max, example }) => [
        name,
        kind,
        missing,
        ...[min, max, example].map(cellOf),
      ]);
      // Other formats hold nothing but the columns, for programs to read.
      if (format === "table") await write(`${summaryOf(description)}\n\n`);
      else report(summaryOf(description));
      const output = textOutput(format, NAMES, write);
      await output.add(formatRows(output.rowFormat, rows));
      await output.end();
    },
    options,
  );
}

function summaryOf({ format, delimiter, header, decimal, rows, columns }: Description): string {
  const traits = [
    FORMAT_NAMES[format],
    format === "csv" && `delimiter "${delimiter}"`,
    delimiter !== undefined && (header ? "a header" : "no header"),
    decimal === "," && "decimal commas",
  ];
  const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
  return `${traits.filter(Boolean).join(", ")}: ${counted(rows, "row")}, ${counted(columns.length, "column")}`;
}
