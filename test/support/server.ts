// Real servers on free loopback ports. Nothing here imports the test runner, so benchmarks use it too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const HOST = "127.0.0.1";
const START_MS = 30_000;

/**
 * The path of a program, or undefined after saying what to install: `describe.skipIf(!path)`.
 * With CI=true a missing program is an error, so that no test is skipped there unseen.
 */
export function findProgram(name, debianPackage, otherFolders = []) {
  const folders = [...otherFolders, ...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  const path = folders.map((folder) => join(folder, name)).find((candidate) => existsSync(candidate));
  if (path) return path;
  const advice = `${name} is not installed (apt-get install ${debianPackage})`;
  if (process.env.CI === "true") throw new Error(advice);
  process.stderr.write(`Skipping the tests that need a server: ${advice}\n`);
  return undefined;
}

export async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function acceptsConnections({ port }) {
  const socket = connect(port, HOST);
  await once(socket, "connect").finally(() => socket.destroy());
}

/**
 * Starts `program` with `args({ port, folder })`, and waits until `probe({ port, folder })` stops throwing.
 * `prepare({ folder })` runs once beforehand, and `user` is the `{ uid, gid }` to run as.
 * The port and the folder outlast `stop` and `restart`; `close` removes them.
 */
export async function startServer({
  program,
  args,
  prepare,
  user,
  probe = acceptsConnections,
  stopSignal = "SIGTERM",
}) {
  const place = { port: await freePort(), folder: mkdtempSync(join(tmpdir(), "millrace-server-")) };
  let child = null;
  const isRunning = () => child !== null && child.exitCode === null && child.signalCode === null;
  const stopOnExit = () => child?.kill(stopSignal);

  async function start() {
    let output = "";
    child = spawn(program, args(place), { ...user, cwd: place.folder, stdio: ["ignore", "pipe", "pipe"] });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => {
        output = (output + chunk).slice(-4000);
      });
    }
    for (const deadline = Date.now() + START_MS; ; await sleep(25)) {
      try {
        return void (await probe(place));
      } catch (cause) {
        if (!isRunning() || Date.now() > deadline) throw new Error(`${program} did not start:\n${output}`, { cause });
      }
    }
  }

  async function stop(signal = stopSignal) {
    if (!isRunning()) return;
    child.kill(signal);
    await once(child, "exit");
  }

  async function restart(signal) {
    await stop(signal);
    await start();
  }

  async function close() {
    await stop();
    process.off("exit", stopOnExit);
    rmSync(place.folder, { recursive: true, force: true });
  }

  process.on("exit", stopOnExit);
  try {
    if (user) chownSync(place.folder, user.uid, user.gid);
    await prepare?.(place);
    await start();
  } catch (error) {
    await close();
    throw error;
  }
  return { ...place, start, stop, restart, close };
}
