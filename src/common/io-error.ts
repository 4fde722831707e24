import { getSystemErrorMap } from "node:util";
import { type ErrorCode, MillraceError, messageOf } from "./errors.js";

const CODES: Record<string, ErrorCode> = {
  ENOENT: "NOT_FOUND",
  EACCES: "FORBIDDEN",
  ENOSPC: "DISK_FULL",
  EDQUOT: "DISK_FULL",
};

/** Turns the failure of a file operation into "cannot ACTION FILE: reason". */
export function ioError(action: string, file: string, cause: unknown): MillraceError {
  if (cause instanceof MillraceError) return cause;
  const { code = "", errno = 0 } = cause as NodeJS.ErrnoException;
  const reason = getSystemErrorMap().get(errno)?.[1] ?? messageOf(cause);
  const advice = code === "EMFILE" ? ": raise the limit with ulimit -n, or lower --threads" : "";
  return new MillraceError(CODES[code] ?? "IO_FAILED", `cannot ${action} ${file}: ${reason}${advice}`, {
    cause,
    position: { file },
  });
}
