import { throwIfAborted } from "../../common/errors.js";
import { ScratchFile } from "../../common/scratch-file.js";
import type { TextInput } from "../../formats/text/text-plan.js";
import { recordsText } from "../../formats/text/totals-row.js";
import type { Job } from "../job.js";

/** Unpacks files side by side, into stretches of `fileCount` temporary files, and points their inputs there. */
export async function spoolInputs({ sources, workspace }: Job, packed: TextInput[], fileCount: number): Promise<void> {
  let next = 0;
  // The files before one that fails are still read, since an earlier error would be the one to report.
  let failure: { place: number; error: unknown } | undefined;
  const isWanted = (place: number): boolean => place < (failure?.place ?? packed.length);

  async function unpack(place: number, spool: ScratchFile): Promise<void> {
    const input = packed[place];
    const start = spool.length;
    try {
      for await (const piece of recordsText(sources[input.number], input.start, input.totals)) {
        throwIfAborted(workspace.signal);
        if (!isWanted(place)) return;
        spool.append(piece);
      }
    } finally {
      spool.close();
    }
    Object.assign(input, { path: spool.path, version: undefined, start, end: spool.length });
  }

  async function fill(): Promise<void> {
    const spool = new ScratchFile(workspace.folder);
    while (isWanted(next)) {
      const place = next++;
      await unpack(place, spool).catch((error) => {
        if (isWanted(place)) failure = { place, error };
      });
    }
  }

  await Promise.all(Array.from({ length: fileCount }, fill));
  if (failure) throw failure.error;
}
