import type { Redis } from "ioredis";
import { invalidOption, MillraceError, messageOf, throwIfAborted } from "../../common/errors.js";
import { explainMissing } from "../../common/import-optional.js";
import { redactUrl } from "../../common/redact-url.js";
import { untilAborted } from "../../common/until-aborted.js";
import { parseUrl } from "../opening.js";
import { Parameters } from "../parameters.js";

const CONNECT_MS = 10_000;
const RECONNECT_MS = 250;
const PACKAGES = "bullmq ioredis";

/** Something that whoever waits on the cluster should hear of. */
export interface ClusterNotice {
  kind: "no-worker" | "no-server" | "resumed" | "part-failed" | "server-error";
  message: string;
}

export interface Connection {
  bullmq: typeof import("bullmq");
  /** It reconnects for as long as it takes, and holds commands meanwhile. */
  redis: Redis;
  /** The server's URL, fit to show. */
  address: string;
}

/** Fails at once if the server is not there, or refuses the login. */
export async function connect(url: string, signal: AbortSignal | undefined): Promise<Connection> {
  const address = redactUrl(String(url));
  if (!/^rediss?:\/\/[^/]/.test(url) || !/^\/?\d*$/.test(parseUrl(url).pathname)) {
    throw invalidOption(
      `a cluster's URL is redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE] or rediss://…, not "${address}"`,
    );
  }
  // The client would take any parameter for one of its options, as text, and before ours.
  const parameters = new Parameters(parseUrl(url).searchParams);
  parameters.choice("family", ["0", "4", "6"]);
  parameters.refuseTheRest("write redis://USER:PASSWORD@HOST:PORT/DATABASE, or rediss:// for TLS");
  throwIfAborted(signal);
  const bullmq = await import("bullmq").catch(explainMissing(PACKAGES));
  const { Redis } = await import("ioredis").catch(explainMissing(PACKAGES));
  let redis: Redis | undefined;
  let timer: NodeJS.Timeout | undefined;
  try {
    const client = new Redis(url, {
      lazyConnect: true,
      maxRetriesPerRequest: null,
      retryStrategy: () => RECONNECT_MS,
      // Closing a connection that is down would otherwise hold the process for two seconds.
      disconnectTimeout: 0,
    });
    redis = client;
    const ready = new Promise((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`no answer in ${CONNECT_MS / 1000} s`)), CONNECT_MS);
      // This listener stays: without one, the client prints every failed attempt to reconnect.
      client.on("error", reject);
      client.connect().then(resolve, reject);
    });
    await untilAborted(ready, signal);
    return { bullmq, redis, address };
  } catch (error) {
    redis?.disconnect();
    throw serverError(address, error);
  } finally {
    clearTimeout(timer);
  }
}

export function serverError(address: string, error: unknown): MillraceError {
  if (error instanceof MillraceError) return error;
  // The client's own error lists the failed command's arguments, which may be the password.
  const cause = new Error(messageOf(error) || (error as NodeJS.ErrnoException).code);
  return new MillraceError("CONNECTION_FAILED", `cannot use Redis at ${address}: ${cause.message}`, { cause });
}
