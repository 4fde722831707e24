import { isUint8Array } from "node:util/types";
import { invalidOption } from "../common/errors.js";
import { parseCount } from "../common/units.js";

/** Bytes, or text to be taken as UTF-8. */
export type Bytes = Uint8Array | string;

/** A copy, since the binding reads it on another thread. Left to itself, it would store any other value as empty. */
export function copyBytes(value: Bytes, what: string): Buffer {
  if (typeof value === "string" || isUint8Array(value)) return Buffer.from(value);
  throw invalidOption(`${what} must be a Uint8Array or a string, not ${value === null ? "null" : typeof value}`);
}

export function parseFlag(value: boolean | undefined, option: string, byDefault: boolean): boolean {
  if (value === undefined || typeof value === "boolean") return value ?? byDefault;
  throw invalidOption(`${option} takes true or false, not "${String(value)}"`);
}

export function parseWhole(value: number | undefined, option: string, byDefault: number, least = 0): number {
  if (value === undefined || value === byDefault) return byDefault;
  return parseCount(typeof value === "number" ? value : String(value), option, least);
}
