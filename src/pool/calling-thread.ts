import { setImmediate } from "node:timers/promises";
import type { MillraceError } from "../common/errors.js";
import { type OwnTask, runOnCaller } from "./own-task.js";
import type { Assignment, PartRunner } from "./thread.js";

/** The calling thread in the place of one worker, for one job whose task pauses often enough for the others to be served. */
export class CallingThread implements PartRunner {
  assignment: Assignment | undefined;
  readonly isAlive = true;
  readonly #task: OwnTask;
  readonly #state = {};
  #running: Promise<void> = Promise.resolve();

  constructor(task: OwnTask) {
    this.#task = task;
  }

  run(assignment: Assignment, part: unknown): void {
    this.assignment = assignment;
    this.#running = this.#run(assignment, part);
  }

  forget(): void {}

  /** A part that has begun runs on unheard, until it ends or its job is aborted. */
  stop(): Promise<void> {
    this.assignment = undefined;
    return this.#running;
  }

  async #run({ job, index }: Assignment, part: unknown): Promise<void> {
    // The workers get their parts first.
    await setImmediate();
    try {
      const result = await runOnCaller(this.#task, job, part, { state: this.#state, index });
      this.#release()?.onResult(result);
    } catch (error) {
      this.#release()?.onFailure(error as MillraceError);
    }
  }

  #release(): Assignment | undefined {
    const { assignment } = this;
    this.assignment = undefined;
    return assignment;
  }
}
