import { spawn } from "node:child_process";
import { once } from "node:events";
import { Redis } from "ioredis";
import { CLI } from "./cli.js";
import { findProgram, HOST, startServer } from "./server.js";

export const REDIS_SERVER = findProgram("redis-server", "redis-server");

/** A server and a client of it. With `persistent`, every write outlasts a kill. */
export async function startRedis({ password = "", persistent = false } = {}) {
  const settings = {
    bind: HOST,
    save: "",
    appendonly: persistent ? "yes" : "no",
    appendfsync: "no",
    requirepass: password,
  };
  const server = await startServer({
    program: REDIS_SERVER,
    args: ({ port }) => Object.entries({ ...settings, port }).flatMap(([name, value]) => [`--${name}`, `${value}`]),
  });
  const url = `redis://${password && `:${password}@`}${HOST}:${server.port}`;
  const client = new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => 50 }).on("error", () => {});
  function close() {
    client.disconnect();
    return server.close();
  }
  return { ...server, url, client, close };
}

/** Starts `millrace worker`, and resolves once it is taking parts. */
export async function spawnWorker(url, args = [], { cli = CLI, cwd } = {}) {
  const child = spawn(process.execPath, [cli, "worker", "--cluster", url, ...args], {
    cwd,
    stdio: ["ignore", "inherit", "pipe"],
  });
  const kill = () => child.kill("SIGKILL");
  process.on("exit", kill);
  const exited = once(child, "close").finally(() => process.off("exit", kill));
  let log = "";
  await new Promise((resolve, reject) => {
    child.stderr.on("data", (text) => {
      log += text;
      if (log.includes("working for")) resolve();
    });
    exited.then(() => reject(new Error(`the worker did not start:\n${log}`)));
  });
  /** Resolves to the exit status. */
  async function stop(signal = "SIGKILL") {
    child.kill(signal);
    return (await exited)[0];
  }
  return { pid: child.pid, log: () => log, signal: (name) => child.kill(name), stop };
}
