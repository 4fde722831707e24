// A file that is replaced by a rename gets none of the protection that the system gives to one written in place.
import { constants, fchownSync, fstatSync, type Stats } from "node:fs";
import { MillraceError } from "../../common/errors.js";
import { access } from "../../common/files.js";

export const OWNER_ONLY = 0o600;

/** A file with no write bit is refused for root too, since someone has marked it to be kept. */
export async function checkWritable(name: string, existing: Stats): Promise<void> {
  if ((existing.mode & 0o222) === 0) throw forbidden(name, "it is read-only");
  await access(name, constants.W_OK);
}

export async function keepOwner(file: number, name: string, { uid, gid }: Stats): Promise<void> {
  const made = fstatSync(file);
  if (made.uid === uid && made.gid === gid) return;
  try {
    fchownSync(file, uid, gid);
  } catch (cause) {
    throw forbidden(name, "its owner and group could not be kept; write to another name", cause);
  }
}

/**
 * The widest mode for a file that holds some of the inputs' records. It may have another group than they have, so other
 * users get only what all users have on every input. A stream has no mode, and counts as private.
 */
export function widestModeFor(inputs: (Stats | undefined)[]): number {
  const forAll = inputs.map((stats) => stats?.mode ?? 0).reduce((bits, mode) => bits & mode & (mode >> 3), 0o7);
  return 0o700 | (forAll << 3) | forAll;
}

function forbidden(name: string, reason: string, cause?: unknown): MillraceError {
  return new MillraceError("FORBIDDEN", `cannot write ${name}: ${reason}`, { cause, position: { file: name } });
}
