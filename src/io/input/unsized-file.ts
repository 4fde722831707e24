import { createReadStream, fstatSync, type Stats } from "node:fs";
import type { Readable } from "node:stream";
import { open } from "../../common/files.js";

const READ_BYTES = 1 << 20;

/** A pipe, a device, or a file that reports no size, as some that the system makes up do. It is opened when it is read. */
export class UnsizedFile implements AsyncIterable<Uint8Array> {
  readonly #path: string;
  readonly #stats: Stats;
  #stream: Readable | undefined;

  constructor(path: string, stats: Stats) {
    this.#path = path;
    this.#stats = stats;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Uint8Array> {
    const fd = await open(this.#path, "r");
    // A read from a quiet pipe cannot be cancelled in the thread pool, and would keep a failed job's process alive.
    this.#stream =
      this.#stats.isFIFO() && process.platform !== "win32"
        ? new (await import("node:net")).Socket({ fd, readable: true, writable: false })
        : createReadStream("", { fd, highWaterMark: READ_BYTES, autoClose: false });
    try {
      for await (const piece of this.#stream) {
        // An ordinary file was empty at the start, and what it has gained since is no part of the job.
        if (this.#stats.isFile() && fstatSync(fd).size > 0) return;
        yield piece;
      }
    } finally {
      this.close();
    }
  }

  close(): void {
    this.#stream?.on("error", () => {}).destroy();
  }
}
