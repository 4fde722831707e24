import { type ErrorCode, MillraceError } from "../common/errors.js";
import { escapeControls } from "../common/escape-controls.js";

const SHOWN_LENGTH = 80;

/** A short, printable form of any value. */
export function show(value: unknown): string {
  let text: string;
  try {
    if (ArrayBuffer.isView(value)) text = `[${(value as Uint8Array).subarray(0, SHOWN_LENGTH).join()}]`;
    else if (typeof value === "object" || typeof value === "string") text = JSON.stringify(value);
    else text = String(value);
  } catch {
    text = "an object";
  }
  return escapeControls(text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}...` : text);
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
