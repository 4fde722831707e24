// node library.js INPUT OPTIONS: a program that calls the library, for comparison with the command.
import { writeAggregate } from "millrace";

await writeAggregate(process.argv[2], JSON.parse(process.argv[3]));
