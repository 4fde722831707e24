import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { openDatabase } from "millrace/rocksdb";
import { onTestFinished, vi } from "vitest";
import { scratchFolder } from "../support/scratch.js";

/** A database that is closed when the test ends. */
export async function open(path = scratchFolder(), options = {}) {
  const db = await openDatabase(path, { sync: false, ...options });
  onTestFinished(() => db.close());
  return db;
}

/** Each key's value is the key. */
export async function databaseWith(keys, path = undefined) {
  const db = await open(path);
  await db.putMany(keys.map((key) => ({ key, value: key })));
  return db;
}

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

export async function keysOf(entries) {
  return (await collect(entries)).map(({ key }) => key.toString());
}

/** A copy of a folder whose writer is idle is what killing that writer would leave. */
export function copyOf(folder) {
  const copy = scratchFolder();
  cpSync(folder, copy, { recursive: true });
  return copy;
}

/** Each file's name and checksum. */
export function contents(folder) {
  return readdirSync(folder).map((name) => [name, crc32(readFileSync(join(folder, name)))]);
}

/** The paths of a folder's files of one kind, oldest first. */
export function filesOf(folder, pattern) {
  return readdirSync(folder)
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => join(folder, name));
}

/** Flips a bit where some text lies in a folder's files of one kind. */
export function damage(folder, extension, text) {
  for (const name of readdirSync(folder).filter((name) => name.endsWith(extension))) {
    const bytes = readFileSync(join(folder, name));
    const at = bytes.indexOf(text);
    if (at < 0) continue;
    bytes[at] ^= 1;
    return writeFileSync(join(folder, name), bytes);
  }
  throw new Error(`no ${extension} file holds "${text}"`);
}

/**
 * Counts the native snapshots and iterators that are open, and the uses of a snapshot after it was freed, which seldom
 * crash. `onRead` runs as each native read starts.
 */
export function watchAddon() {
  const addon = createRequire(createRequire(import.meta.url).resolve("rocksdb-native"))("./binding.js");
  const counts = { snapshots: 0, iterators: 0, usesAfterFree: 0 };
  const watch = { counts, onRead() {} };
  const freed = new Set();
  const effects = {
    snapshotCreate: () => counts.snapshots++,
    snapshotDestroy(snapshot) {
      counts.snapshots--;
      freed.add(snapshot);
    },
    iteratorOpen: () => counts.iterators++,
    iteratorClose: () => counts.iterators--,
    iteratorRead: () => watch.onRead(),
    read: () => watch.onRead(),
  };
  for (const [name, effect] of Object.entries(effects)) {
    const original = addon[name];
    const spy = vi.spyOn(addon, name).mockImplementation((...args) => {
      if (args.some((arg) => freed.has(arg))) counts.usesAfterFree++;
      effect(...args);
      return original(...args);
    });
    onTestFinished(() => spy.mockRestore());
  }
  return watch;
}

export const NOTHING_HELD = { snapshots: 0, iterators: 0, usesAfterFree: 0 };
