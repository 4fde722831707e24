// RocksDB's lock is a POSIX record lock, which a process loses when any of its code closes the LOCK file, as copying the
// folder does. This second lock has no file to close. Like the first, it ends with its process.
import { once } from "node:events";
import { constants, fstatSync } from "node:fs";
import { createServer } from "node:net";
import { close, open } from "../common/files.js";
import { ioError } from "../common/io-error.js";
import { inUseError } from "./folder-errors.js";

export type Unlock = () => Promise<void>;

/** The flag of macOS's `open` that takes an exclusive `flock`. Node has no name for it. */
const O_EXLOCK = 0x20;
/** Some versions of Node pad a shorter socket name with zeros and others do not, so they would not see each other's. */
const SOCKET_NAME_BYTES = 108;

export async function lockFolder(folder: string): Promise<Unlock> {
  try {
    if (process.platform === "linux") return await lockBySocketName(await open(folder, "r"));
    // Windows keeps RocksDB's lock for as long as its handle.
    if (process.platform !== "darwin") return async () => {};
    const descriptor = await open(folder, constants.O_RDONLY | constants.O_NONBLOCK | O_EXLOCK);
    return () => close(descriptor);
  } catch (cause) {
    const { code, syscall } = cause as NodeJS.ErrnoException;
    if (code === "EADDRINUSE" || code === "EAGAIN") throw inUseError(folder, "it is in use by another writer");
    // A sandbox may forbid sockets, and a network file system may lack `flock`. RocksDB's lock still holds there.
    if (syscall === "listen" || code === "ENOTSUP") return async () => {};
    throw ioError("lock", folder, cause);
  }
}

/** Only one socket can have a name in Linux's abstract namespace. While the folder is open, no other can get its inode. */
async function lockBySocketName(descriptor: number): Promise<Unlock> {
  const server = createServer((connection) => connection.destroy()).unref();
  const unlock = async (): Promise<void> => {
    await new Promise((resolve) => server.close(resolve));
    await close(descriptor);
  };
  try {
    const { dev, ino } = fstatSync(descriptor, { bigint: true });
    const path = `\0millrace-writer-${dev}-${ino}`.padEnd(SOCKET_NAME_BYTES, "-");
    await once(server.listen({ path, exclusive: true }), "listening");
  } catch (error) {
    await unlock();
    throw error;
  }
  // The name is held whether or not a connection can be accepted.
  server.on("error", () => {});
  return unlock;
}
