import type { Selection, Watch } from "./source.js";

type Listener = (topic: string) => void;

/** The followers of a writer, filed by topic so that an append wakes only its own. */
export class Watchers {
  /** Those of all topics are under `undefined`. */
  readonly #listeners = new Map<string | undefined, Set<Listener>>();

  notify(topic: string): void {
    if (this.#listeners.size === 0) return;
    for (const key of [topic, undefined]) for (const listener of this.#listeners.get(key) ?? []) listener(topic);
  }

  watch(selection: Selection, stop: AbortSignal): Watch {
    const keys = selection ?? [undefined];
    const changed = new Set<string>();
    let wake = (): void => {};
    const listener: Listener = (topic) => {
      changed.add(topic);
      wake();
    };
    for (const key of keys) this.#listeners.set(key, (this.#listeners.get(key) ?? new Set()).add(listener));
    stop.addEventListener("abort", () => {
      for (const key of keys) {
        const listeners = this.#listeners.get(key);
        listeners?.delete(listener);
        if (listeners?.size === 0) this.#listeners.delete(key);
      }
      wake();
    });
    return {
      changed: () =>
        new Promise((resolve) => {
          wake = resolve;
          if (changed.size > 0 || stop.aborted) resolve();
        }),
      takeTopics(): Selection {
        const topics = [...changed];
        changed.clear();
        return topics;
      },
    };
  }
}
