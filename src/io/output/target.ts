// Finds what an output's path leads to.
import type { Stats } from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";
import { readlink, realpath, stat } from "../../common/files.js";

const DESCRIPTOR = /^\/(?:dev|proc\/(\d+)(?:\/task\/\d+)?)\/fd\/(\d+)$/;

export type Target =
  /** A regular file, or the place for a new one. The path holds no links. */
  | { kind: "file"; path: string; stats: Stats | undefined }
  /** One of this process's own. */
  | { kind: "descriptor"; descriptor: number; stats: Stats }
  /** A device, a pipe, or another process's descriptor. */
  | { kind: "special" };

export async function findTarget(name: string): Promise<Target> {
  // This also fails on a loop of links, and on a link that the system forbids following.
  const stats = await stat(name).catch((cause) => (cause.code === "ENOENT" ? undefined : Promise.reject(cause)));
  if (stats?.isDirectory() || name === "" || name.endsWith(sep)) return { kind: "special" };
  // Links are followed one at a time, since `realpath` would pass through /dev/stdout to the file behind it.
  for (let next = name; ; ) {
    const path = join(await realpath(dirname(next)), basename(next));
    const [, owner, descriptor] = DESCRIPTOR.exec(path) ?? [];
    if (descriptor !== undefined) {
      const isOwn = owner === undefined || owner === (await readlink("/proc/self"));
      return stats && isOwn ? { kind: "descriptor", descriptor: Number(descriptor), stats } : { kind: "special" };
    }
    const link = await readlink(path).catch(() => undefined);
    if (link === undefined) return !stats || stats.isFile() ? { kind: "file", path, stats } : { kind: "special" };
    next = isAbsolute(link) ? link : dirname(path) + sep + link;
  }
}
