// Preloaded into every thread of the command. FAULT is "open", "read" or "write", then the number of the call that fails,
// counted over all threads and only for files below FAULT_FOLDER. A third word counts only the workers' calls:
// with "exit" that call ends its worker, and with "delete" the file is deleted just before it.
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { resolve } = require("node:path");
const { getEnvironmentData, isMainThread, setEnvironmentData } = require("node:worker_threads");

const [kind, nth, manner] = process.env.FAULT.split(" ");
if (isMainThread) setEnvironmentData("calls", new Int32Array(new SharedArrayBuffer(4)));
const calls = getEnvironmentData("calls");
const { writeSync } = fs;

function pathOf(file) {
  try {
    return typeof file === "number" ? fs.readlinkSync(`/proc/self/fd/${file}`) : resolve(file.pathname ?? file);
  } catch {
    return "";
  }
}

function faultFor(file) {
  if (!pathOf(file).startsWith(process.env.FAULT_FOLDER) || (manner && isMainThread)) return undefined;
  if (Atomics.add(calls, 0, 1) + 1 !== Number(nth)) return undefined;
  writeSync(2, "injected\n");
  if (manner === "exit") process.exit(7);
  if (manner === "delete") return void fs.unlinkSync(pathOf(file));
  return Object.assign(new Error("i/o error"), { code: "EIO", errno: -5 });
}

const [withCallback, blocking] = [fs[kind], fs[`${kind}Sync`]];
fs[kind] = (file, ...rest) => {
  const fault = faultFor(file);
  return fault ? process.nextTick(rest.at(-1), fault) : withCallback(file, ...rest);
};
fs[`${kind}Sync`] = (file, ...rest) => {
  const fault = faultFor(file);
  if (fault) throw fault;
  return blocking(file, ...rest);
};
syncBuiltinESMExports();
