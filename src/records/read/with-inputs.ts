import { openSources, type Source } from "../input/source.js";
import { checkReadOptions, FORMAT_OPTIONS, type Input, type ReadOptions, type ReadSettings } from "../options.js";
import { RESOURCE_OPTIONS, type ResourceOptions, Workspace } from "../workspace.js";
import { checkRejects } from "./check-rejects.js";

/** What every job on files takes. */
export const JOB_OPTIONS = [...FORMAT_OPTIONS, "onError", "rejects", "chunkSize", ...RESOURCE_OPTIONS];

export interface OpenJob {
  workspace: Workspace;
  sources: Source[];
  settings: ReadSettings;
}

/** Runs a job on its inputs, and closes the streams among them however it ends. */
export async function withInputs<Result>(
  inputs: Input | readonly Input[],
  options: ReadOptions & ResourceOptions & { output?: unknown },
  job: (open: OpenJob) => Promise<Result>,
): Promise<Result> {
  const settings = checkReadOptions(options);
  let sources: Source[] = [];
  try {
    return await Workspace.use(options, async (workspace) => {
      sources = await openSources(inputs, settings.encoding);
      if (settings.rejects !== undefined)
        checkRejects(settings.rejects, [inputs, sources.map(({ path }) => path)].flat(), options.output);
      workspace.shareFolderWith(sources.find(({ path }) => path !== undefined)?.path);
      workspace.expect(sources);
      return job({ workspace, sources, settings });
    });
  } finally {
    for (const source of sources) source.close();
  }
}
