import { type ErrorCode, MillraceError, messageOf } from "../common/errors.js";

// The binding drops RocksDB's status code, so the wording is all that tells one failure from another.
const KINDS: [pattern: RegExp, code: ErrorCode, summary: string][] = [
  [/No space left on device|quota exceeded/i, "DISK_FULL", "the disk is full"],
  [/Permission denied|Read-only file system/, "FORBIDDEN", "access is denied"],
  [/^lock hold by|^While lock file|^Failed to create lock file/, "IN_USE", "it is in use by another writer"],
  [
    /unsupported compression|not supported in this build|does not match existing comparator/i,
    "UNSUPPORTED_INPUT",
    "it uses a RocksDB feature that the binding lacks",
  ],
  [
    /corrupt|checksum mismatch|bad (table|block|record|entry)|truncated|too short|size mismatch|missing start|error in middle|unknown record|CURRENT file/i,
    "DAMAGED",
    "it is damaged",
  ],
];

/** Turns RocksDB's failure into "cannot ACTION FOLDER: summary (its own words)". */
export function nativeError(action: string, folder: string, cause: unknown): MillraceError {
  if (cause instanceof MillraceError) return cause;
  const detail = messageOf(cause);
  const kind = KINDS.find(([pattern]) => pattern.test(detail.replaceAll(folder, "")));
  const reason = kind ? `${kind[2]} (${detail})` : detail;
  return new MillraceError(kind?.[1] ?? "IO_FAILED", `cannot ${action} ${folder}: ${reason}`, {
    cause,
    position: { file: folder },
  });
}

/** The binding's loader lists every path that it tried, a line each. */
export function explainNoBuild(cause: unknown): never {
  const { code, cause: reason } = cause as NodeJS.ErrnoException;
  if (code !== "ADDON_NOT_FOUND" && code !== "CANNOT_LOAD") throw cause;
  const detail = reason ? ` (${messageOf(reason).split("\n")[0]})` : "";
  const problem = `rocksdb-native has no build that loads on this ${process.platform}-${process.arch} system${detail}`;
  const platforms = "Linux with glibc (not Alpine's musl), macOS and Windows, on x64 and arm64";
  throw new MillraceError("MISSING_DEPENDENCY", `${problem}: it has builds for ${platforms}`, { cause });
}

/** Takes a read's own error, with its code, out of the wrapping that a merge gives it. */
export function withoutMergeWrapping(error: unknown): unknown {
  const isWrapped = error instanceof MillraceError && error.code === "SOURCE_FAILED";
  return isWrapped && error.cause instanceof MillraceError ? error.cause : error;
}
