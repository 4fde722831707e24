import type { Source } from "../../../io/input/source.js";
import type { SplitOptions, Splits, Spread } from "../../format.js";
import type { TextInput, TextPlan } from "../text-plan.js";
import { ChunkQueue, createQueueMemory } from "./chunk-queue.js";
import { isPacked, pumpStreams } from "./pump.js";
import type { LanesSetup } from "./scan-worker.js";

/** The splits of text are chunks of a fixed size, wherever its records may end. */
export function splitIntoChunks(plan: TextPlan, sources: Source[], options: SplitOptions, spread: Spread): Splits {
  const { inputs, chunkBytes } = plan;
  const plans = dealInputs(inputs, sources, Math.min(spread.lanes, spread.openFiles)).map((some) => ({
    ...plan,
    inputs: some,
  }));
  const permits = Math.ceil(spread.longReaders / plans.length);
  const queues = plans.map((lane) => new ChunkQueue(createQueueMemory(lane, permits)));
  const lanes = plans.map((plan, lane) => ({ plan, queue: queues[lane].memory }));
  const shared: LanesSetup = { format: "text", lanes, ...options };
  const streams = sources.filter((_, place) => inputs[place].path === undefined);
  const headerBytes = inputs.reduce((sum, { path, start }) => sum + (path === undefined ? 0 : start), 0);
  const filesAhead = Math.floor(spread.openFiles / lanes.length) - 1;
  const pump = (plan: TextPlan, lane: number): Promise<void> =>
    pumpStreams(
      plan.inputs.map(({ number }) => sources[number]),
      plan,
      queues[lane],
      filesAhead,
    );
  return {
    shared,
    laneCount: lanes.length,
    mostReaders: Math.max(Math.ceil(inputs.reduce((sum, { start, end }) => sum + end - start, 0) / chunkBytes), 1),
    needsFeeding: streams.length > 0,
    get hasUnclaimed() {
      return queues.some((queue) => queue.hasUnclaimed);
    },
    get readBytes() {
      const fileBytes = queues.reduce((sum, queue) => sum + queue.progressBytes, headerBytes);
      return streams.reduce((sum, source) => sum + source.rawBytesRead, fileBytes);
    },
    async feed(onError) {
      const feedLane = (plan: TextPlan, lane: number): Promise<void> =>
        pump(plan, lane).catch((error) => {
          onError(error);
          queues[lane].stopAtPump();
        });
      await Promise.all(plans.map(feedLane));
    },
    stop() {
      for (const queue of queues) queue.stopAfter(-1);
    },
  };
}

/** Gives each lane about as many packed bytes. Lanes are only for inputs that can be read again. */
function dealInputs(inputs: TextInput[], sources: Source[], mostLanes: number): TextInput[][] {
  const weights = inputs.map((input, place) =>
    isPacked(input, sources[place]) ? (sources[place].stats?.size ?? 0) : 0,
  );
  const laneCount = Math.min(mostLanes, weights.filter((bytes) => bytes > 0).length);
  const hasStream = inputs.some(({ isEmpty }, place) => !isEmpty && sources[place].path === undefined);
  if (laneCount < 2 || hasStream) return [inputs];
  const lanes = Array.from({ length: laneCount }, (): TextInput[] => []);
  const loads = lanes.map(() => 0);
  for (const [place, input] of inputs.entries()) {
    const lightest = loads.indexOf(Math.min(...loads));
    lanes[lightest].push(input);
    loads[lightest] += weights[place];
  }
  return lanes;
}
