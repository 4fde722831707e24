import type { Binding } from "./binding.js";
import { type State, writeStateUnsynced } from "./state-file.js";

/** Keeps the newest log's number in the state file for a writer that does not sync, so that its loss is noticed. */
export class LogRecorder {
  readonly #binding: Binding;
  #state: State;
  #layoutVersion: number | undefined;

  constructor(binding: Binding, state: State) {
    this.#binding = binding;
    this.#state = state;
  }

  /** Call it after each write, and never beside another call or a sync. */
  async record(): Promise<void> {
    // Asking for the log takes as long as a small write, so it is done only if the log may have changed.
    const layoutVersion = this.#binding.layoutVersion();
    if (layoutVersion === this.#layoutVersion) return;
    const log = await this.#binding.currentLog();
    if (log !== this.#state.log) await writeStateUnsynced(this.#binding.folder, this.#state, log);
    this.#state = { ...this.#state, log };
    this.#layoutVersion = layoutVersion;
  }
}
