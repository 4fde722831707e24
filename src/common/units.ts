import { invalidOption } from "./errors.js";

const MS_PER_UNIT: Record<string, number> = { ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };

/** Reads `4096`, `256K`, `512M` or `1.5GiB` as bytes; units are powers of 1,024. */
export function parseSize(size: string | number, option: string): number {
  const match = /^(\d+(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?$/i.exec(String(size));
  const bytes = match ? Math.floor(Number(match[1]) * 1024 ** " kmgt".indexOf(match[2].toLowerCase() || " ")) : 0;
  if (bytes < 1) throw invalidOption(`${option} takes a size such as 4096, 256K or 2G, not "${size}"`);
  return bytes;
}

/** Reads `250ms`, `5s`, `10m`, `2h`, `30d` or `1w` as milliseconds. */
export function parseDuration(duration: string, option: string): number {
  const match = /^(\d+(?:\.\d+)?)\s*(ms|s|m|h|d|w)$/.exec(duration);
  if (!match) throw invalidOption(`${option} takes a duration such as 250ms, 5s or 30d, not "${duration}"`);
  return Number(match[1]) * MS_PER_UNIT[match[2]];
}

/** Reads a whole number, written as `1000`, `1_000` or `1e3`. */
export function parseCount(count: string | number, option: string, least = 0): number {
  const value = typeof count === "number" ? count : Number(count.replaceAll("_", "").trim() || Number.NaN);
  if (Number.isSafeInteger(value) && value >= least) return value;
  throw invalidOption(`${option} takes a whole number from ${least} up, not "${count}"`);
}
