// side.ts SUITE PATTERN: runs a suite on one commit's package, and takes each turn only when it is told to.
import { once } from "node:events";
import { type Race, replaceRunner, takeTurn } from "../harness.js";

export type Request = "check" | "time" | "next";

/** The first reply in each race has its name, and each later one what was asked for, or an error. */
export interface Reply {
  name?: string;
  result?: unknown;
  ms?: number;
  error?: string;
}

async function exchange(reply: Reply): Promise<Request> {
  process.send?.(reply);
  const [request] = await once(process, "message");
  return request;
}

async function answer(entry: Race, request: Request): Promise<Reply> {
  const { ms, returned } = await takeTurn(entry, "millrace", entry.millrace);
  if (request === "time") return { ms };
  const { digest = (value: unknown) => value, fingerprint = digest } = entry;
  return { result: await fingerprint(returned as never) };
}

replaceRunner(async (entry) => {
  for (let request = await exchange({ name: entry.name }); request !== "next"; )
    request = await exchange(await answer(entry, request).catch((error) => ({ error: String(error) })));
});
await import(`../suites/${process.argv[2]}.js`);
