// Makes the manual's tables of functions and statistics from the entries that the binder uses.
import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { STATISTICS } from "../src/query/functions/statistics.js";
import { FUNCTION_FAMILIES } from "../src/query/functions/table.js";

const PAGE = new URL("../docs/expressions.md", import.meta.url);

function tableOf(heading: string, entries: { signature: string; help: string }[]): string {
  const rows = [[heading, "Gives"], ...entries.map(({ signature, help }) => [`\`${signature}\``, help])].map((row) =>
    row.map((cell) => cell.replaceAll("|", "\\|")),
  );
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  const rule = widths.map((width) => "-".repeat(width));
  return [rows[0], rule, ...rows.slice(1)]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}

function fill(page: string, name: string, text: string): string {
  const [opening, closing] = [`<!-- begin ${name} -->`, `<!-- end ${name} -->`];
  const [start, end] = [page.indexOf(opening), page.indexOf(closing)];
  if (start < 0 || end < start) throw new Error(`the page needs ${opening} and then ${closing}`);
  return `${page.slice(0, start)}${opening}\n\n${text}\n\n${page.slice(end)}`;
}

export function withFunctionTables(page: string): string {
  const families = Object.entries(FUNCTION_FAMILIES).map(([family, entries]) => tableOf(family, entries));
  return fill(fill(page, "functions", families.join("\n\n")), "statistics", tableOf("Statistic", STATISTICS));
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(PAGE, withFunctionTables(readFileSync(PAGE, "utf8")));
