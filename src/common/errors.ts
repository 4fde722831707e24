import { redactMessage } from "./redact-url.js";

export type ErrorCode =
  // The call or command line is wrong.
  | "INVALID_OPTION"
  | "UNKNOWN_COLUMN"
  | "MISSING_DEPENDENCY"
  | "CLOSED"
  | "READ_ONLY"
  // The data is wrong.
  | "BAD_RECORD"
  | "AMBIGUOUS_INPUT"
  | "UNSUPPORTED_INPUT"
  | "LIMIT_EXCEEDED"
  | "NOT_SORTED"
  | "NOT_COMPARABLE"
  | "DAMAGED"
  | "VERSION_MISMATCH"
  // The work was stopped, or something that it relies on failed.
  | "ABORTED"
  | "TIMED_OUT"
  | "NOT_FOUND"
  | "FORBIDDEN"
  | "IN_USE"
  | "DISK_FULL"
  | "IO_FAILED"
  | "CONNECTION_FAILED"
  | "QUEUE_FULL"
  | "SOURCE_FAILED"
  | "WRITE_FAILED"
  | "TASK_FAILED"
  | "TASK_NOT_LOADED"
  | "WORKER_EXITED"
  | "OUT_OF_MEMORY";

/** Where an error arose. Lines count from 1; sources, parts and indexes from 0. */
export interface ErrorPosition {
  file?: string;
  line?: number;
  column?: string;
  source?: number;
  part?: number;
  index?: number;
}

/** Any argument may be a misplaced address, so its password is hidden here, for every message at once. */
export class MillraceError extends Error {
  override readonly name = "MillraceError";
  declare readonly code: ErrorCode;
  declare readonly position: ErrorPosition | undefined;

  constructor(code: ErrorCode, message: string, details: { cause?: unknown; position?: ErrorPosition } = {}) {
    const { cause, position } = details;
    const file = position?.file && redactMessage(position.file);
    // A failed system call repeats the path in its own message.
    const hidesFile = file !== position?.file && (cause as { syscall?: string })?.syscall !== undefined;
    super(redactMessage(message), hidesFile ? {} : details);
    this.code = code;
    this.position = hidesFile ? { ...position, file } : position;
  }
}

export function invalidOption(message: string): MillraceError {
  return new MillraceError("INVALID_OPTION", message);
}

export function abortError(signal: AbortSignal): MillraceError {
  return new MillraceError("ABORTED", "the work was aborted", { cause: signal.reason });
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
