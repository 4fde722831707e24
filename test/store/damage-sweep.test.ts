// Whatever happens to one file, a folder gives every acknowledged write or DAMAGED. MILLRACE_SWEEP sets how many bits
// are flipped, and how many cuts are made, in each file; MILLRACE_SWEEP_SEED picks others.
import { cpSync, linkSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { mergeScans, openDatabase } from "millrace/rocksdb";
import { ALL_TOPICS, openStore } from "millrace/store";
import { describe, expect, test } from "vitest";
import { collect, contents, copyOf, filesOf } from "../rocksdb/support.js";
import { scratchFolder } from "../support/scratch.js";
import { seededRandom } from "./support.js";

const SAMPLES = Number(process.env.MILLRACE_SWEEP ?? 2);
const SEED = Number(process.env.MILLRACE_SWEEP_SEED ?? 1);
const LOG = /^\d+\.log$/;
/** A table's index, filter and range deletions lie in about this many bytes at its end. */
const TAIL_BYTES = 1500;

const filler = (n) => `${n} `.repeat(n % 4 === 0 ? 3000 : 5);

const STORE = {
  name: "a store",
  open: (path, options) => openStore(path, { sync: false, ...options }),
  write: (store, n) => store.append(["a", "b"].map((topic) => ({ topic, time: n, data: filler(n) }))),
  remove: (store, n) => store.trim("a", { lt: n }),
  reads: [{}, { reverse: true }, { reverse: true, lte: 20 }, { since: 9 }].map((options) => async (store) => {
    return (await collect(store.read(ALL_TOPICS, options))).map(({ topic, id, data }) => `${topic} ${id} ${data}`);
  }),
};

const key = (n) => String(n).padStart(3, "0");
const texts = async (entries) => (await collect(entries)).map(({ key, value }) => `${key} ${value}`);
const DATABASE = {
  name: "a database",
  open: (path, options) => openDatabase(path, { sync: false, ...options }),
  creation: { families: ["other"] },
  write: (db, n) => db.putMany(db.families.map((family) => ({ family, key: key(n), value: filler(n) }))),
  remove: (db, n) => db.deleteRange(key(0), key(n / 2)),
  reads: [
    async (db) => db.families,
    (db) =>
      texts(
        mergeScans(
          db,
          db.families.map((family) => ({ family })),
        ),
      ),
    (db) => texts(db.scan({ reverse: true })),
    ...[7, 12, 18].map((n) => (db) => texts(db.scan({ lte: key(n), reverse: true, limit: 1 }))),
    async (db) => (await db.getMany([1, 5, 12, 20].map(key))).map(String),
  ],
};

const readAll = (subject, opened) => Promise.all(subject.reads.map((read) => read(opened)));

/**
 * Makes a folder with a history of openings and flushes. `answers` are those of the reads after each of the last writes,
 * which a stop leaves in the newest log.
 */
async function makeFolder(subject, stop) {
  const path = scratchFolder();
  let n = 0;
  let opened = await subject.open(path, subject.creation);
  const write = async (count) => {
    const answers = [await readAll(subject, opened)];
    while (answers.length <= count) {
      await subject.write(opened, ++n);
      answers.push(await readAll(subject, opened));
    }
    return answers;
  };
  await write(12);
  await opened.compact();
  await write(2);
  await subject.remove(opened, 6);
  const killed = copyOf(path);
  await opened.close();

  opened = await subject.open(killed);
  let answers = await write(4);
  let folder = copyOf(killed);
  if (stop !== "killed after a recovery") {
    // The link keeps the old log as it is when the flush starts.
    const [oldLog] = filesOf(folder, LOG);
    rmSync(oldLog);
    linkSync(join(killed, basename(oldLog)), oldLog);
    await opened.compact();
    answers = await write(3);
    const [log] = filesOf(killed, LOG);
    if (stop === "killed during a flush") {
      for (const name of [basename(log), "millrace-state.json"]) cpSync(join(killed, name), join(folder, name));
    } else folder = copyOf(killed);
  }
  if (stop === "closed") await subject.remove(opened, 10);
  const last = await readAll(subject, opened);
  await opened.close();
  return stop === "closed" ? { folder: killed, answers: [last] } : { folder, answers };
}

function* damagesOf(bytes, random) {
  yield { kind: "missing" };
  const places = () => {
    if (bytes.length <= SAMPLES) return bytes.keys();
    const fromEnd = (n) => random(n % 2 ? bytes.length : Math.min(bytes.length, TAIL_BYTES));
    return new Set(Array.from({ length: SAMPLES }, (_, n) => bytes.length - 1 - fromEnd(n)));
  };
  for (const at of places()) yield { kind: "cut", at, bytes: bytes.subarray(0, at) };
  for (const at of places()) {
    const flipped = Buffer.from(bytes);
    flipped[at] ^= 1 << random(8);
    yield { kind: "flipped", at, bytes: flipped };
  }
}

/** Gives "whole", "DAMAGED", or what is wrong. */
async function outcomeOf(subject, path, readOnly, allowed) {
  const before = contents(path);
  const isUnchanged = () => isDeepStrictEqual(contents(path), before);
  const codeOf = (error) => (error.code === "DAMAGED" ? error.code : `${error.code}: ${error.message}`);
  const [{ value: opened, reason }] = await Promise.allSettled([subject.open(path, { readOnly })]);
  if (!opened) return isUnchanged() ? codeOf(reason) : "changed by a failed opening";
  const results = await Promise.allSettled(subject.reads.map((read) => read(opened)));
  const failures = results.map(({ reason }) => reason);
  await opened.close().catch((error) => failures.push(error));
  if (readOnly && !isUnchanged()) return "changed by a reader";
  const agrees = (answer) => results.every(({ reason, value }, n) => reason || isDeepStrictEqual(value, answer[n]));
  if (!allowed.some(agrees)) return "a wrong answer";
  const codes = failures.filter(Boolean).map(codeOf);
  return codes.find((code) => code !== "DAMAGED") ?? codes[0] ?? "whole";
}

describe.each([STORE, DATABASE])("$name", (subject) => {
  const stops = ["closed", "killed after a recovery", "killed after a flush", "killed during a flush"];
  test.each(
    stops.flatMap((stop) => [
      [stop, "with"],
      [stop, "without"],
    ]),
  )("%s, %s a state file, is whole or DAMAGED", { timeout: 30_000 * SAMPLES }, async (stop, state) => {
    const { folder, answers } = await makeFolder(subject, stop);
    if (state === "without") rmSync(join(folder, "millrace-state.json"), { force: true });
    const newestLog = basename(filesOf(folder, LOG).at(-1));
    const random = seededRandom(SEED);
    const path = join(scratchFolder(), "damaged");
    const counts = { whole: 0, DAMAGED: 0 };
    const faults = [];
    expect(await outcomeOf(subject, copyOf(folder), false, answers.slice(-1))).toBe("whole");

    for (const name of readdirSync(folder)) {
      // RocksDB never reads its text logs.
      const original = name.startsWith("LOG") ? Buffer.alloc(0) : readFileSync(join(folder, name));
      for (const { kind, at, bytes } of damagesOf(original, random)) {
        rmSync(path, { recursive: true, force: true });
        cpSync(folder, path, { recursive: true });
        if (bytes) writeFileSync(join(path, name), bytes);
        else rmSync(join(path, name));
        // Without a state file, nothing records a new log until its flush ends.
        const isUnrecorded = state === "without" && stop === "killed during a flush";
        const isCutEnd = kind === "cut" || (kind === "missing" && isUnrecorded);
        const allowed = name === newestLog && isCutEnd ? answers : answers.slice(-1);
        for (const readOnly of [true, false]) {
          const outcome = await outcomeOf(subject, path, readOnly, allowed);
          if (outcome in counts) counts[outcome]++;
          else faults.push(`${name} ${kind} at ${at} of ${original.length}, readOnly ${readOnly}: ${outcome}`);
        }
      }
    }
    if (process.env.MILLRACE_SWEEP) console.log(subject.name, stop, state, counts, faults.length);
    expect(faults).toEqual([]);
    expect(Math.min(counts.whole, counts.DAMAGED)).toBeGreaterThan(0);
  });
});
