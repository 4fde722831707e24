import type { Source } from "../../../io/input/source.js";
import type { SplitOptions, Splits } from "../../format.js";
import type { TextPlan } from "../text-plan.js";
import { ChunkQueue, createQueueMemory } from "./chunk-queue.js";
import { pumpStreams } from "./pump.js";
import type { ChunkSetup } from "./scan-worker.js";

/** The splits of text are chunks of a fixed size, wherever its records may end. */
export function splitIntoChunks(plan: TextPlan, sources: Source[], options: SplitOptions): Splits {
  const { inputs, chunkBytes } = plan;
  const queue = new ChunkQueue(createQueueMemory(plan));
  const shared: ChunkSetup = { format: "text", plan, queue: queue.memory, ...options };
  const streams = sources.filter((_, place) => inputs[place].path === undefined);
  const headerBytes = inputs.reduce((sum, { path, start }) => sum + (path === undefined ? 0 : start), 0);
  return {
    shared,
    mostReaders: Math.max(Math.ceil(inputs.reduce((sum, { start, end }) => sum + end - start, 0) / chunkBytes), 1),
    needsFeeding: streams.length > 0,
    get hasUnclaimed() {
      return queue.hasUnclaimed;
    },
    get readBytes() {
      return streams.reduce((sum, source) => sum + source.rawBytesRead, headerBytes + queue.progressBytes);
    },
    feed: () => pumpStreams(sources, plan, queue),
    stop: () => queue.stopAfter(-1),
  };
}
