import { type FunctionEntry, nameOf } from "./entry.js";
import { MISSING_VALUE_FUNCTIONS } from "./missing.js";
import { NUMBER_FUNCTIONS } from "./numbers.js";
import { TEXT_FUNCTIONS } from "./texts.js";
import { TIME_FUNCTIONS } from "./times.js";

export const FUNCTION_FAMILIES: Record<string, FunctionEntry[]> = {
  Numbers: NUMBER_FUNCTIONS,
  Text: TEXT_FUNCTIONS,
  Times: TIME_FUNCTIONS,
  "Missing values": MISSING_VALUE_FUNCTIONS,
};

export const FUNCTIONS = new Map(
  Object.values(FUNCTION_FAMILIES).flatMap((family) => family.map((entry) => [nameOf(entry), entry] as const)),
);
