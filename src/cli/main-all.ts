import { addGenerateCommand } from "./generate.js";
import { addIngestCommand } from "./ingest.js";
import { FILE_COMMANDS, runProgram } from "./program.js";
import { addStoreCommand } from "./store.js";
import { addWorkerCommand } from "./worker.js";

runProgram(
  new Map([
    ...FILE_COMMANDS,
    ["generate", addGenerateCommand],
    ["store", addStoreCommand],
    ["ingest", addIngestCommand],
    ["worker", addWorkerCommand],
  ]),
);
