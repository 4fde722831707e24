import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { generate } from "millrace";
import { describe, expect, test } from "vitest";
import { millrace } from "../support/cli.js";
import { scratchFolder } from "../support/scratch.js";

const ROWS = 20_000;

async function generated(workload, options = {}) {
  const output = join(scratchFolder(), "made");
  await generate(workload, { rows: ROWS, ...options, output });
  return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(output));
}

const hashOf = (text) => createHash("sha1").update(text).digest("hex");
const linesOf = async (workload, options) => (await generated(workload, options)).split("\n").slice(0, -1);
const recordsOf = async (workload, options) => parse(await generated(workload, options), { columns: true });
const shareOf = (items, passes) => items.filter(passes).length / items.length;

/** The commonest key has many times its even share, and the keys differ in length. */
function expectSkewed(keys) {
  const counts = new Map();
  for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  expect(Math.max(...counts.values())).toBeGreaterThan((5 * keys.length) / counts.size);
  expect(new Set(keys.map((key) => key.length)).size).toBeGreaterThan(2);
}

describe.each([
  ["trips", 93],
  ["events", 267],
  ["access", 157],
  ["sales", 68],
  ["readings", 60],
])("%s", (workload, rowBytes) => {
  test("the command on three threads writes what the library does on one", async () => {
    const { stdout } = millrace(["generate", workload, "--rows", "140000", "--seed", "7", "--threads", "3"]);
    expect(hashOf(stdout)).toBe(hashOf(await generated(workload, { rows: 140_000, seed: 7, threads: 1 })));
  });

  test("each seed gives other rows, of about the documented size", async () => {
    const texts = [await generated(workload), await generated(workload, { seed: 2 })];
    expect(hashOf(texts[0])).not.toBe(hashOf(texts[1]));
    for (const text of texts) expect(Math.abs(Buffer.byteLength(text) / ROWS / rowBytes - 1)).toBeLessThan(0.08);
  });

  test("every row can be converted", async () => {
    expect(parse(await generated(workload, { rows: 500, format: "tsv" }), { delimiter: "\t" })).toHaveLength(
      workload === "access" ? 500 : 501,
    );
  });
});

test("trips have ragged amounts that add up, some refunds and some empty cells", async () => {
  const trips = await recordsOf("trips");
  const columns = Object.keys(trips[0]);
  const charges = columns.slice(columns.indexOf("fare")).filter((name) => name !== "total");
  const cents = (cell) => Math.round(Number(cell) * 100);
  expect([trips.length, columns.length]).toEqual([ROWS, 19]);
  expect(shareOf(trips, (trip) => /^2026-03-\d\d \d\d:\d\d:\d\d$/.test(trip.pickup_at))).toBe(1);
  expect(shareOf(trips, (trip) => trip.dropoff_at > trip.pickup_at)).toBe(1);
  expect(
    shareOf(trips, (trip) => charges.reduce((sum, name) => sum + cents(trip[name]), 0) === cents(trip.total)),
  ).toBe(1);
  expect(new Set(trips.map(({ total }) => total.split(".")[1]?.length ?? 0))).toEqual(new Set([0, 1, 2]));
  expect(shareOf(trips, ({ total }) => total < 0)).toBeCloseTo(0.01, 2);
  expect(shareOf(trips, ({ tip }) => tip === "")).toBeCloseTo(0.03, 2);
  expect(new Set(trips.map((trip) => trip.pickup_zone)).size).toBe(265);
  expectSkewed(trips.map((trip) => trip.pickup_zone));
});

test("events are JSON objects of many shapes", async () => {
  const lines = await linesOf("events");
  const events = lines.map((line) => JSON.parse(line));
  const usualKeys = ["time", "level", "service", "user", "http", "request_id", "message", "tags", "ms", "error"];
  const extraKeys = events.map((event) => Object.keys(event).filter((key) => !usualKeys.includes(key)));
  expect(new Set(extraKeys.flat()).size).toBe(40);
  expect(new Set(extraKeys.map((keys) => keys.length))).toEqual(new Set([0, 1, 2]));
  for (const isOptional of [
    (event) => event.http,
    (event) => event.user.geo,
    (event) => event.tags?.length > 1,
    (event) => event.message.includes('"'),
    (event) => event.message.includes("更新"),
    (event) => event.error?.stack.includes("\n    at "),
  ]) {
    expect(shareOf(events, isOptional), String(isOptional)).toBeGreaterThan(0.01);
    expect(shareOf(events, isOptional), String(isOptional)).toBeLessThan(0.6);
  }
  expectSkewed(events.map((event) => event.user.id));
});

test("access is in the combined log format", async () => {
  const lines = await linesOf("access");
  const combined =
    /^(\d{1,3}\.){3}\d{1,3} - \S+ \[0[1-7]\/Mar\/2026(:\d\d){3} \+0000\] "[A-Z]+ \/\S* HTTP\/\d\.\d" \d{3} \d+ "\S+" "[^"]+"$/;
  expect(lines.filter((line) => combined.test(line))).toHaveLength(ROWS);
  expectSkewed(lines.map((line) => line.split(" ")[0]));
});

test("sales are numbered, and some cities need quotes", async () => {
  const sales = await recordsOf("sales");
  expect(Object.keys(sales[0]).join()).toBe("id,at,city,sku,price,qty,status");
  expect(shareOf(sales, ({ id }, place) => Number(id) === place + 1)).toBe(1);
  expect(shareOf(sales, ({ city }) => city.includes(","))).toBeCloseTo(0.11, 1);
  expect(shareOf(sales, ({ status }) => status === "returned")).toBeCloseTo(0.06, 2);
  expectSkewed(sales.map(({ city }) => city));
});

test("readings are doubles as JavaScript prints them, from 5,000 sensors", async () => {
  const rows = (await linesOf("readings", { rows: 200_000 })).slice(1).map((line) => line.split(","));
  const sensors = rows.map(([, sensor]) => sensor);
  expect(shareOf(rows, ([, , value]) => String(Number(value)) === value)).toBe(1);
  expect(shareOf(rows, ([, , value]) => value.includes("e-"))).toBeCloseTo(0.05, 1);
  expect(new Set(sensors).size).toBe(5000);
  expectSkewed(sensors);
});
