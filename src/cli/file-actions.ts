// What `agg` and `1brc` load once they are chosen.
export { writeAggregate } from "../aggregate/aggregate.js";
export { oneBrc } from "../aggregate/one-brc.js";
export { writeOutput } from "../output/sink.js";
export { withFiles, withTerminal } from "./file-command.js";
