import { invalidOption } from "../common/errors.js";
import { parseDuration } from "../common/units.js";
import { PLAIN_LINES, useDialect } from "../records/dialect.js";
import { monthOf } from "../records/kernel/calendar.js";
import type { DayOrder } from "../records/kernel/exports.js";
import { Kernel } from "../records/kernel/kernel.js";
import type { ReadSettings } from "../records/options.js";

const DAY_ORDERS: Record<string, DayOrder> = { dmy: "dayFirst", mdy: "monthFirst" };

/** Reads a time in any spelling that records may have, or a duration before now, as a key of kernel/order/keys.ts. */
export function parseTimeBound(
  bound: string | Date,
  option: string,
  { timezone, datePattern = "", dateFormat = "" }: Partial<ReadSettings> = {},
): Buffer {
  const isDuration = typeof bound === "string" && /^[\d.]+[a-z]+$/.test(bound);
  const instant = isDuration ? new Date(Date.now() - parseDuration(bound, option)) : bound;
  const text = String(instant instanceof Date ? instant.toJSON() : instant).trim();
  const kernel = new Kernel(timezone);
  const out = kernel.call.newByteList(16);
  const style = { ...PLAIN_LINES, dayOrder: DAY_ORDERS[dateFormat] ?? "unknown", latestMonth: monthOf(new Date()) + 1 };
  const isTime = [datePattern, ""].some((pattern) => {
    useDialect(kernel, { ...style, datePattern: pattern });
    return kernel.call.pushTime(...kernel.put(text), out);
  });
  const key = Buffer.from(kernel.take(out));
  kernel.release();
  if (isTime) return key;
  throw invalidOption(`${option} takes a time such as 2026-03-01, 2026-03-01T12:00Z or 2h, not "${bound}"`);
}

/** The first whole millisecond that is not before a time's key. */
export function millisecondsOf(key: Buffer): number {
  return Number(key.readBigUInt64BE(1) - 2n ** 63n) * 1000 + Math.ceil(key.readUInt32BE(9) / 1e6);
}
