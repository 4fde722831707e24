import { mergeFiles, sortFiles } from "millrace";

const example = (name) => new URL(name, import.meta.url);

// The three largest sales.
await sortFiles(example("sales.csv"), { by: ["amount:num:desc"], limit: 3, output: process.stdout });

// One timeline from two logs that write their times differently.
await mergeFiles([example("api.log"), example("worker.log")], { byTime: true, output: process.stdout });
