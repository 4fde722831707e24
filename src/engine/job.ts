import { MillraceError } from "../common/errors.js";
import { checkReadOptions, FORMAT_OPTIONS, type ReadOptions, type ReadSettings } from "../formats/options.js";
import { type Input, openSources, type Source } from "../io/input/source.js";
import { checkRejects } from "../io/output/check-rejects.js";
import { RESOURCE_OPTIONS, type ResourceOptions, Workspace } from "./workspace.js";

/** What every job on files takes. */
export const JOB_OPTIONS = [...FORMAT_OPTIONS, "onError", "rejects", "chunkSize", ...RESOURCE_OPTIONS];

export interface Job {
  workspace: Workspace;
  sources: Source[];
  settings: ReadSettings;
  /** When it began, in milliseconds since 1970. */
  nowMs: number;
}

/** Runs a job on its inputs, and closes the streams among them however it ends. */
export async function withInputs<Result>(
  inputs: Input | readonly Input[],
  options: ReadOptions & ResourceOptions & { output?: unknown },
  run: (job: Job) => Promise<Result>,
): Promise<Result> {
  const settings = checkReadOptions(options);
  return Workspace.use(options, async (workspace) => {
    const sources = await openSources(inputs, settings.encoding);
    workspace.onEnd(() => {
      for (const source of sources) source.close();
    });
    if (settings.rejects !== undefined)
      checkRejects(settings.rejects, [inputs, sources.map(({ path }) => path)].flat(), options.output);
    workspace.shareFolderWith(sources.find(({ path }) => path !== undefined)?.path);
    workspace.expect(sources);
    return run({ workspace, sources, settings, nowMs: Date.now() }).catch(async (error: unknown) => {
      // A user who has stopped a runaway pattern needs no message about it.
      if (error instanceof MillraceError && error.code === "LIMIT_EXCEEDED") await workspace.checkSignal();
      throw error;
    });
  });
}
