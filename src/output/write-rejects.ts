import type { OpenJob } from "../records/read/with-inputs.js";
import { writeOutput } from "./sink.js";

/** Writes the bad records, if they are wanted. */
export async function writeRejects({ settings }: OpenJob, rejects: AsyncIterable<Uint8Array>): Promise<void> {
  if (settings.rejects === undefined) return;
  await writeOutput(settings.rejects, async (write) => {
    for await (const bytes of rejects) await write(bytes);
  });
}
