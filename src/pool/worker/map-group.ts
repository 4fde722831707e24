import type { TransferListItem } from "node:worker_threads";
import { nowMs } from "../../common/clock.js";
import { isThenable } from "../../common/is-thenable.js";
import type { TaskContext } from "../executor.js";
import type { Failure, Group, GroupResult, ItemEvent, MapSetup } from "../protocol.js";
import { describeFailure } from "./describe-failure.js";
import { loadTask, type TaskFunction } from "./load-task.js";

interface MapState {
  run: TaskFunction;
  taskState: object;
}

/** Runs the user's task on each item of a group, until the items or the time slice run out. */
export async function mapGroup(
  { start, items }: Group,
  { shared: setup, state, emit, transfer }: TaskContext<MapSetup, ItemEvent, MapState>,
): Promise<GroupResult> {
  const results: unknown[] = [];
  try {
    state.run ??= await loadTask(setup.task);
  } catch (error) {
    return { results, elapsedMs: 0, failure: describeFailure("TASK_NOT_LOADED", error) };
  }
  state.taskState ??= {};
  const context = {
    shared: setup.shared,
    state: state.taskState,
    index: start,
    emit: (event: unknown, buffers?: readonly TransferListItem[]) => emit({ event, index: context.index }, buffers),
    transfer,
  };
  const { run } = state;
  const startMs = nowMs();
  let elapsedMs = 0;
  let failure: Failure | undefined;
  while (results.length < items.length && elapsedMs < setup.sliceMs && !failure) {
    context.index = start + results.length;
    try {
      const result = run(items[results.length], context);
      results.push(isThenable(result) ? await result : result);
    } catch (error) {
      failure = describeFailure("TASK_FAILED", error);
    }
    elapsedMs = nowMs() - startMs;
  }
  return { results, elapsedMs, failure };
}
