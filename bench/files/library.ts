// node library.js FUNCTION OPTIONS INPUT...: a program that calls the library, for comparison with the command.
import { mergeFiles, sortFiles, writeAggregate } from "millrace";

const [name, options, ...inputs] = process.argv.slice(2);
const calls = { writeAggregate, sortFiles, mergeFiles };
await calls[name as keyof typeof calls](inputs, JSON.parse(options));
