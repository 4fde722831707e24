import type { Binding } from "./binding.js";
import { LogRecorder } from "./log-recorder.js";
import { LogSyncer } from "./log-syncer.js";
import { writeState } from "./state-file.js";
import type { Unlock } from "./writer-lock.js";

/** A folder that is open for writing: its binding, its lock and the upkeep of its state file. */
export class WritableFolder {
  readonly binding: Binding;
  readonly log: LogSyncer;
  readonly recorder: LogRecorder;
  readonly #unlock: Unlock;

  /** On failure it closes the binding. */
  static async start(binding: Binding, unlock: Unlock): Promise<WritableFolder> {
    try {
      const firstLog = await binding.currentLog();
      const state = await writeState(binding.folder, firstLog);
      return new WritableFolder(binding, new LogSyncer(binding, firstLog), new LogRecorder(binding, state), unlock);
    } catch (error) {
      await binding.close();
      throw error;
    }
  }

  private constructor(binding: Binding, log: LogSyncer, recorder: LogRecorder, unlock: Unlock) {
    this.binding = binding;
    this.log = log;
    this.recorder = recorder;
    this.#unlock = unlock;
  }

  /** Moves every write to a table, and records that no log is needed. No write or sync may be under way, or follow. */
  async finish(): Promise<void> {
    for (const family of this.binding.families.keys()) await this.binding.flush(family);
    await writeState(this.binding.folder, null);
  }

  async close(): Promise<void> {
    await this.log
      .close()
      .finally(() => this.binding.close())
      .finally(this.#unlock);
  }
}
