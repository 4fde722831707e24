import { MillraceError } from "../common/errors.js";

export function damagedError(folder: string, problem: string, cause?: unknown): MillraceError {
  return new MillraceError("DAMAGED", `${folder} is damaged: ${problem}`, { cause, position: { file: folder } });
}

export function newerFormatError(folder: string, problem: string): MillraceError {
  return new MillraceError("VERSION_MISMATCH", `${folder} was written by a newer millrace: ${problem}`, {
    position: { file: folder },
  });
}

export function inUseError(folder: string, reason: string): MillraceError {
  return new MillraceError("IN_USE", `cannot open ${folder}: ${reason}`, { position: { file: folder } });
}
