import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { nowMs } from "../common/clock.js";
import { ioError } from "../common/io-error.js";
import { type Binding, closedError } from "../rocksdb/binding.js";
import { isLogFile } from "../rocksdb/files.js";
import { Shared } from "../rocksdb/shared.js";
import { familyOf, loadCatalog } from "./catalog.js";
import { type OpenSettings, openStoreReadOnly } from "./folder.js";
import { type Selection, type Snapshot, type Source, selectTopics, type Watch } from "./source.js";
import type { Topic } from "./topic.js";

const POLL_MS = 50;

/** One read-only opening of the folder. RocksDB keeps it as it was, whatever the writer does next. */
interface Opening {
  binding: Binding;
  topics: ReadonlyMap<string, Topic>;
  /** The logs just before the opening. */
  logs: string;
  startedAt: number;
  tookMs: number;
}

/** A store opened read-only. It keeps up with the writer by opening the folder again when the logs have changed. */
export class ReadOnlyStore implements Source {
  readonly #settings: OpenSettings;
  readonly #bindings = new Set<Binding>();
  #latest: Shared<Opening>;
  #refreshing: Promise<unknown> = Promise.resolve();
  #closed = false;

  static async open(path: string, settings: OpenSettings): Promise<ReadOnlyStore> {
    return new ReadOnlyStore(await openOnce(path, settings), { ...settings, signal: undefined });
  }

  private constructor(opening: Opening, settings: OpenSettings) {
    this.#settings = settings;
    this.#latest = this.#share(opening);
  }

  async snapshot(selection: Selection): Promise<Snapshot> {
    if (describeLogs(this.#folder) !== this.#latest.value.logs) await this.#refresh();
    const { binding, topics } = this.#latest.value;
    const view = { binding, family: familyOf(binding), snapshot: binding.snapshot() };
    const opening = this.#latest.retain();
    const release = (): void => {
      view.snapshot.release();
      opening.release();
    };
    return { view, topics: selectTopics(topics, selection), release };
  }

  watch(selection: Selection, stop: AbortSignal): Watch {
    let seen: string | undefined;
    return {
      takeTopics: () => selection,
      changed: async (): Promise<void> => {
        while (!stop.aborted) {
          // Resting as long as an opening takes keeps a follower to half a core.
          await sleep(Math.max(POLL_MS, this.#latest.value.tookMs), undefined, { signal: stop }).catch(() => {});
          const before = seen;
          seen = describeLogs(this.#folder);
          if (seen !== before) break;
        }
      },
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#refreshing;
    await Promise.all(Array.from(this.#bindings, (binding) => binding.close()));
  }

  get #folder(): string {
    return this.#latest.value.binding.folder;
  }

  /** Makes the latest opening one that started after this call. Callers that wait together share it. */
  #refresh(): Promise<void> {
    const calledAt = nowMs();
    const refreshed = this.#refreshing.then(async () => {
      if (this.#closed) throw closedError(this.#folder);
      const previous = this.#latest;
      if (previous.value.startedAt > calledAt) return;
      this.#latest = this.#share(await openOnce(this.#folder, this.#settings));
      previous.release();
    });
    this.#refreshing = refreshed.catch(() => {});
    return refreshed;
  }

  #share(opening: Opening): Shared<Opening> {
    this.#bindings.add(opening.binding);
    return new Shared(opening, ({ binding }) => void binding.close().then(() => this.#bindings.delete(binding)));
  }
}

async function openOnce(path: string, settings: OpenSettings): Promise<Opening> {
  const startedAt = nowMs();
  const logs = describeLogs(path);
  const binding = await openStoreReadOnly(path, settings);
  const { topics } = await loadCatalog(binding, settings.signal).catch(async (error) => {
    await binding.close();
    throw error;
  });
  return { binding, topics, logs, startedAt, tookMs: nowMs() - startedAt };
}

/** Every write lengthens a log or starts a new one. Synchronous, so that it speaks of the moment of the call. */
function describeLogs(folder: string): string {
  try {
    return readdirSync(folder)
      .filter(isLogFile)
      .map((name) => `${name} ${statSync(join(folder, name), { throwIfNoEntry: false })?.size}`)
      .join();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code === "ENOENT") return "";
    throw ioError("open", folder, cause);
  }
}
