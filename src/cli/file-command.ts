import { createReadStream, fstatSync } from "node:fs";
import type { Readable, Writable } from "node:stream";
import { invalidOption } from "../common/errors.js";
import { parseDuration } from "../common/units.js";
import type { Cluster } from "../connectors/bullmq/cluster.js";
import type { ResourceOptions } from "../engine/workspace.js";
import type { ReadOptions } from "../formats/options.js";
import type { Input } from "../io/input/source.js";
import type { Output } from "../io/output/write-output.js";
import { interruptSignal, report, standardOutput } from "./process.js";
import { ProgressBar } from "./progress-bar.js";

export interface FileFlags extends ReadOptions, ResourceOptions {
  output?: string;
  quiet?: boolean;
  cluster?: string;
  clusterWait?: string;
}

/** Gives a library call the command's flags, with its signals, messages, progress bar and standard output. */
export async function withTerminal<Flags extends FileFlags>(
  flags: Flags,
  call: (options: Omit<Flags, "output" | "quiet" | "cluster" | "clusterWait"> & { output: Output }) => Promise<unknown>,
): Promise<void> {
  const { output, quiet, cluster, clusterWait, ...options } = flags;
  const bar = quiet ? undefined : new ProgressBar();
  const signal = interruptSignal();
  const onNotice = ({ message }: { message: string }): void => {
    bar?.clear();
    report(message);
  };
  let executor: Cluster | undefined;
  try {
    if (cluster !== undefined) {
      const waitMs = clusterWait === undefined ? undefined : parseDuration(clusterWait, "--cluster-wait");
      const { connectCluster } = await import("../connectors/bullmq/cluster.js");
      executor = await connectCluster(cluster, { waitMs, signal, onNotice });
    } else if (clusterWait !== undefined) {
      throw invalidOption("--cluster-wait needs --cluster");
    }
    await call({
      ...options,
      executor,
      output: output === undefined || output === "-" ? outputBeside(bar) : output,
      useCallingThread: true,
      signal,
      onProgress: bar && ((progress) => bar.update(progress)),
      onNotice,
    });
  } finally {
    bar?.end();
    await executor?.close();
  }
}

/** The bar makes way for results on the same terminal. */
function outputBeside(bar: ProgressBar | undefined): Writable {
  const stdout = standardOutput();
  if (!bar || !stdout.isTTY) return stdout;
  const write = (bytes: Buffer, _encoding: string, done: (error?: Error | null) => void): void => {
    bar.end();
    stdout.write(bytes, done);
  };
  return Object.assign(new (process.getBuiltinModule("node:stream").Writable)({ write }), { isTTY: true });
}

/** No file, or `-`, is standard input. */
export async function withFiles(files: string[], call: (inputs: Input[]) => Promise<unknown>): Promise<void> {
  if (files.length === 0 && process.stdin.isTTY)
    throw invalidOption("name a file, or pipe records in; --help has examples");
  if (files.filter((file) => file === "-").length > 1) throw invalidOption("standard input can be read only once");
  const stdin = files.length === 0 || files.includes("-") ? standardInput() : undefined;
  try {
    await call((files.length === 0 ? ["-"] : files).map((file) => (file === "-" ? (stdin as Readable) : file)));
  } finally {
    // An open pipe would keep the process alive.
    stdin?.destroy();
  }
}

function standardInput(): Readable {
  if (!fstatSync(0).isFile()) return process.stdin;
  return createReadStream("", { fd: 0, autoClose: false, highWaterMark: 2 ** 20 });
}
