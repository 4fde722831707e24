import type { Command } from "commander";

export function addIngestCommand(program: Command): void {
  program.command("ingest");
}
