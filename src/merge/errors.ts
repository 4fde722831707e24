import { type ErrorCode, MillraceError } from "../common/errors.js";
import { SHOWN_LENGTH } from "./sizes.js";

/** A short form of any value, for a message. */
export function show(value: unknown): string {
  let text: string = typeof value;
  try {
    text = (text === "object" || text === "string") && !ArrayBuffer.isView(value) ? JSON.stringify(value) : `${value}`;
  } catch {
    // Some values, such as circular ones, have no text; their type will do.
  }
  return text.slice(0, SHOWN_LENGTH);
}

export function errorAt(
  code: ErrorCode,
  source: number,
  index: number,
  problem: string,
  cause?: unknown,
): MillraceError {
  return new MillraceError(code, `source ${source}, index ${index}: ${problem}`, {
    cause,
    position: { source, index },
  });
}
