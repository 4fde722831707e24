import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readRecords } from "millrace";

export default (value) => value * 2;
export const echo = (value, { shared, index }) => ({ value, shared, index });
export const countRecords = (part) => [...readRecords(part)].flat().length;
export const uncloneable = () => () => {};
export const exit = () => process.exit(0);
export const crash = () => process.kill(process.pid, "SIGKILL");

export function sum({ start, end }, { emit }) {
  emit(end - start);
  return ((start + end - 1) * (end - start)) / 2;
}

/** Notes in the log which process has begun it, and ends once the gate exists. */
export async function gated(value, { shared: { log, gate } }) {
  appendFileSync(log, `${process.pid}\n`);
  while (!existsSync(gate)) await sleep(10);
  return value;
}

export function failAtFirst(failures, { shared: log }) {
  appendFileSync(log, "x");
  if (readFileSync(log).length <= failures) throw Object.assign(new RangeError("too far"), { status: 7 });
  return "done";
}
