// The times that users write in options and expressions.
import { invalidOption } from "../../common/errors.js";
import { parseDuration } from "../../common/units.js";
import { DayOrder, TwelveDigits } from "../../kernel/abi.js";
import { monthOf } from "../../kernel/calendar.js";
import type { ReadSettings } from "../options.js";
import { DAY_ORDERS } from "./dialect.js";
import { Probe } from "./sniff/probe.js";

/** Reads a time in any spelling that records may have, as a key of kernel/order/keys.ts. */
export function parseTimeKey(
  probe: Probe,
  text: string,
  { datePattern = "", dateFormat = "" }: Partial<ReadSettings>,
): Buffer | undefined {
  const dayOrder = DAY_ORDERS[dateFormat] ?? DayOrder.Unknown;
  const style = { dayOrder, twelveDigits: TwelveDigits.Unknown, latestMonth: monthOf(new Date()) + 1 };
  return probe.timeKey(text, { ...style, datePattern }) ?? probe.timeKey(text, style);
}

/** The same, or a duration before now. */
export function parseTimeBound(bound: string | Date, option: string, settings: Partial<ReadSettings> = {}): Buffer {
  const isDuration = typeof bound === "string" && /^[\d.]+[a-z]+$/.test(bound);
  const instant = isDuration ? new Date(Date.now() - parseDuration(bound, option)) : bound;
  const probe = new Probe(settings.timezone);
  const key = parseTimeKey(probe, String(instant instanceof Date ? instant.toJSON() : instant), settings);
  probe.kernel.release();
  if (key) return key;
  throw invalidOption(`${option} takes a time such as 2026-03-01, 2026-03-01T12:00Z or 2h, not "${bound}"`);
}

function nanosecondsOf(key: Buffer): bigint {
  return (key.readBigUInt64BE(1) - 2n ** 63n) * 1_000_000_000n + BigInt(key.readUInt32BE(9));
}

/** Exactly, as a decimal. */
export function secondsOf(key: Buffer): string {
  return `${nanosecondsOf(key)}e-9`;
}

/** The first whole millisecond that is not before a time's key. */
export function millisecondsOf(key: Buffer): number {
  const nanoseconds = nanosecondsOf(key);
  return Number(nanoseconds / 1_000_000n) + Number(nanoseconds % 1_000_000n > 0n);
}
