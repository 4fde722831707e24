#!/usr/bin/env node
// Node parses all of a bundle before it runs any, so the commands on files have one without the store and the connectors.
const FILE_COMMANDS = ["rows", "agg", "sort", "merge", "describe", "1brc"];

require(FILE_COMMANDS.includes(process.argv[2]) ? "./cli-files.cjs" : "./cli-all.cjs");
