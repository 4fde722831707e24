import { stat } from "node:fs/promises";
import { invalidOption } from "../common/errors.js";
import type { OpenJob } from "../records/read/with-inputs.js";
import { writeOutput } from "./sink.js";

/** Writes the bad records, if they are wanted. */
export async function writeRejects({ settings, sources }: OpenJob, rejects: AsyncIterable<Uint8Array>): Promise<void> {
  if (settings.rejects === undefined) return;
  const existing = await stat(settings.rejects).catch(() => undefined);
  if (existing && sources.some(({ stats }) => stats?.ino === existing.ino && stats.dev === existing.dev)) {
    throw invalidOption(`--rejects would replace the input ${settings.rejects}`);
  }
  await writeOutput(settings.rejects, async (write) => {
    for await (const bytes of rejects) await write(bytes);
  });
}
