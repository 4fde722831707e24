import { readFile } from "node:fs/promises";
import type { NatsConnection, NodeConnectionOptions } from "@nats-io/transport-node";
import { invalidOption, messageOf } from "../../common/errors.js";
import { redactUrl } from "../../common/redact-url.js";
import { parseUrl } from "../opening.js";

export const RETRY_MS = 500;

export function parseServerUrl(address: string): URL {
  const url = parseUrl(address);
  // The client would take any other scheme for plain NATS and no host for this machine, and pass over the rest.
  const hasStrayPart = url.pathname.length > 1 || url.search || (url.password && !url.username);
  if (/^(nats|tls):$/.test(url.protocol) && url.host && !hasStrayPart) return url;
  const form = "nats://[USER:PASSWORD@ or TOKEN@]HOST[:PORT] or tls://…";
  throw invalidOption(`a NATS server's URL is ${form}, not "${redactUrl(address)}"`);
}

export async function connectTo(
  { connect, credsAuthenticator }: typeof import("@nats-io/transport-node"),
  url: URL,
  credentialsFile: string | undefined,
  client: NodeConnectionOptions = {},
): Promise<NatsConnection> {
  const [user, pass] = [url.username, url.password].map(decodeURIComponent);
  const credentials = credentialsFile && (await readFile(credentialsFile).catch(refuseCredentials));
  const options = {
    servers: url.host,
    name: "millrace",
    maxReconnectAttempts: -1,
    reconnectTimeWait: RETRY_MS,
    ...(pass ? { user, pass } : user && { token: user }),
    ...(credentials && { authenticator: credsAuthenticator(credentials) }),
    ...client,
  };
  // Without `host`, the client checks the certificate of an IP address against "localhost".
  const tls = { host: url.hostname.replace(/^\[|\]$/g, ""), ...client.tls };
  if (url.protocol === "tls:" || client.tls) return connect({ ...options, tls });
  // Giving `tls` insists on it, so it is left out until the server shows a certificate.
  return connect(options).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ERR_TLS_CERT_ALTNAME_INVALID") throw error;
    return connect({ ...options, tls });
  });
}

function refuseCredentials(cause: unknown): never {
  throw invalidOption(`cannot read the NATS credentials: ${messageOf(cause)}`);
}
