// npm run bench -- [SUITE [PATTERN]]: runs the races of bench/suites whose names match.
import { readdirSync } from "node:fs";
import { cpus } from "node:os";

const suites = readdirSync(new URL("suites", import.meta.url)).map((file) => file.replace(/\.ts$/, ""));
const wanted = process.argv[2] ? [process.argv[2]] : suites;
if (!suites.includes(wanted[0])) throw new Error(`the suites are: ${suites.join(", ")}`);

console.log(`Node ${process.versions.node}, ${cpus().length} ${process.arch} cores`);
for (const suite of wanted) await import(`./suites/${suite}.js`);
