import { type FileHandle, open } from "node:fs/promises";
import { join } from "node:path";
import { ioError } from "../common/io-error.js";
import { syncFolder } from "../common/sync-folder.js";
import type { Binding } from "./binding.js";
import { isLogFile, listFolder, numberOf, oldestFirst } from "./files.js";
import { writeState } from "./state-file.js";

/** Forces the write-ahead log to disk, which the binding itself never does. */
export class LogSyncer {
  readonly #binding: Binding;
  /** The opening has put this log in the state file. */
  readonly #firstLog: number;
  /** The newest log at the last sync. Older ones are synced to their end. */
  #log: FileHandle | undefined;
  #logNumber = 0;
  #running: Promise<void> = Promise.resolve();
  #waiting: Promise<void> | undefined;

  constructor(binding: Binding, firstLog: number) {
    this.#binding = binding;
    this.#firstLog = firstLog;
  }

  /**
   * Resolves once every write that had finished before the call is on disk. Callers that come during one sync share the
   * next. A failure lasts: the system may have dropped the pages, and a later success would not cover them.
   */
  sync(): Promise<void> {
    if (!this.#waiting) {
      this.#waiting = this.#running.then(() => {
        this.#waiting = undefined;
        return this.#syncLogs().catch((cause) => Promise.reject(ioError("sync", this.#binding.folder, cause)));
      });
      this.#running = this.#waiting;
    }
    return this.#waiting;
  }

  async close(): Promise<void> {
    await this.#running.catch(() => {});
    await this.#log?.close();
  }

  async #syncLogs(): Promise<void> {
    const [current] = await Promise.all([this.#binding.currentLog(), this.#log?.datasync()]);
    if (current === this.#logNumber) return;

    const { folder } = this.#binding;
    const names = oldestFirst((await listFolder(folder)).filter(isLogFile));
    for (const name of names) {
      if (numberOf(name) <= this.#logNumber || numberOf(name) > current) continue;
      const log = await open(join(folder, name), "r+").catch((cause: NodeJS.ErrnoException) => {
        // RocksDB deletes a log only once its writes are in synced tables.
        if (cause.code !== "ENOENT") throw cause;
      });
      if (!log) continue;
      await this.#log?.close();
      this.#log = log;
      await log.datasync();
    }
    await syncFolder(folder);
    // Until the flush that started this log has ended, nothing of RocksDB's would show that the log was lost.
    if (current !== this.#firstLog) await writeState(folder, current);
    this.#logNumber = current;
  }
}
