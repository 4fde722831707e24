import type { OpenJob } from "../records/read/with-inputs.js";
import { widestModeFor } from "./permissions.js";
import { type Write, writeOutput } from "./sink.js";

/** Writes the bad records, if they are wanted. */
export async function writeRejects({ settings, sources }: OpenJob, rejects: AsyncIterable<Uint8Array>): Promise<void> {
  if (settings.rejects === undefined) return;
  const copy = async (write: Write): Promise<void> => {
    for await (const bytes of rejects) await write(bytes);
  };
  await writeOutput(settings.rejects, copy, widestModeFor(sources.map(({ stats }) => stats)));
}
