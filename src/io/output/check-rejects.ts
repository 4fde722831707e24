import { fstatSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { invalidOption } from "../../common/errors.js";

/** The rejects replace their file, so it must be none that the job reads or writes. Each is a path, a URL or a stream. */
export function checkRejects(rejects: string, inputs: unknown[], output: unknown): void {
  const target = identityOf(rejects);
  if (target === undefined) return;
  if (inputs.some((input) => identityOf(input) === target))
    throw invalidOption(`--rejects would replace the input ${rejects}`);
  if (identityOf(output) === target) throw invalidOption(`--rejects and the output are both ${rejects}`);
}

/** Of a regular file, or of one that is yet to be made. Any fault in it is for its reader or writer to report. */
function identityOf(place: unknown): string | undefined {
  const { fd, path = place } = (place ?? {}) as { fd?: unknown; path?: unknown };
  const ofFile = (stats: Stats): string | undefined => (stats.isFile() ? `${stats.dev}:${stats.ino}` : undefined);
  try {
    if (typeof fd === "number") return ofFile(fstatSync(fd));
    const name = path instanceof URL ? fileURLToPath(path) : path;
    if (typeof name !== "string") return undefined;
    const stats = statSync(name, { throwIfNoEntry: false });
    return stats ? ofFile(stats) : join(realpathSync(dirname(name)), basename(name));
  } catch {
    return undefined;
  }
}
