#!/usr/bin/env node
// Runs the command's bundle from V8's code cache, which spares a small job a fifth of its time. A cache from another
// version of Node is refused by V8, which then compiles the source as usual.
import fs = require("node:fs");
import path = require("node:path");
import vm = require("node:vm");

const filename = path.join(__dirname, "command.cjs");
const script = new vm.Script(fs.readFileSync(filename, "utf8"), {
  filename,
  cachedData: fs.readFileSync(path.join(__dirname, "command.cache")),
});
script.runInThisContext()(require, filename, (specifier: string) => import(specifier));

// The build takes the cache from this, after a first job.
export = script;
