import { threadId } from "node:worker_threads";
import { MillraceError } from "millrace";

export default (value) => value * 2;
export const echo = (value) => value;
export const notAFunction = 1;

export function sum({ start, end }) {
  let total = 0;
  for (let n = start; n < end; n++) total += n;
  return total;
}

export function fill(view, { index }) {
  view.fill(index + 1);
}

export function count(_part, context) {
  context.state.count = (context.state.count ?? 0) + 1;
  context.state.shared ??= context.shared;
  return { threadId, count: context.state.count, sameShared: context.state.shared === context.shared };
}

export function bounce(bytes, context) {
  if (context.state.last?.byteLength > 0) throw new Error("the last result was copied");
  context.state.last = bytes;
  context.transfer(bytes.buffer);
  return bytes;
}

export function instantiate(module, { shared: memory }) {
  new Uint8Array(memory.buffer)[0] = 7;
  return new WebAssembly.Instance(module) instanceof WebAssembly.Instance;
}

/** Does what its part says, with `shared` as a row of flags; a part that is a number is its own result. */
export async function act(step, { shared: flags, emit }) {
  if (typeof step === "number") return step;
  if ("raise" in step) {
    Atomics.add(flags, step.raise, 1);
    Atomics.notify(flags, step.raise);
  }
  if ("until" in step) Atomics.wait(flags, step.until, 0);
  if (step.sleepMs) await new Promise((resolve) => setTimeout(resolve, step.sleepMs));
  for (let n = 0; n < (step.emit ?? 0); n++) {
    emit(n);
    if (flags) Atomics.add(flags, 0, 1);
  }
  if (step.print) for (const line of step.print) console.log(line);
  if (step.fail && !(step.times && flags[step.raise] > step.times)) await FAILURES[step.fail](flags);
  return step.value;
}

const FAILURES = {
  throw() {
    throw Object.assign(new RangeError("too far", { cause: new Error("root") }), { status: 7, callback() {} });
  },
  millrace() {
    throw new MillraceError("BAD_RECORD", "not a number", { position: { file: "a.csv", line: 3 } });
  },
  text: () => Promise.reject("plain text"),
  exit: () => process.exit(0),
  late: () => new Promise(() => setTimeout(FAILURES.throw)),
  hang: () => new Promise(() => {}),
  spin(flags) {
    for (;;) if (flags) Atomics.add(flags, 1, 1);
  },
  memory() {
    for (const kept = []; ; ) kept.push(new Array(1e5).fill(0));
  },
};

export const uncloneable = () => () => {};
