import type { Source } from "../io/input/source.js";
import type { Dataset, DatasetRequest } from "./format.js";
import type { ReadSettings } from "./options.js";
import { TextDataset } from "./text/dataset.js";

/** The one place that chooses the inputs' format. */
export function openDataset(sources: Source[], settings: ReadSettings, request: DatasetRequest): Promise<Dataset> {
  return TextDataset.open(sources, settings, request);
}
