// The client can neither abort a request nor time it out, so each one that went unanswered would keep its connection.
// Node announces every HTTP request on a diagnostics channel, where ours are known by a header.
import { randomUUID } from "node:crypto";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import type { ClientRequest } from "node:http";
import type { Dataset } from "@google-cloud/bigquery";
import { throwIfAborted } from "../../common/errors.js";
import { untilAborted } from "../../common/until-aborted.js";

const REQUEST_START = "http.client.request.start";
const ID_HEADER = "x-millrace-request";

interface Request {
  readonly method: "GET" | "POST" | "PATCH";
  /** Below the dataset. */
  readonly uri: string;
  /** JSON as text: given an object, the client would rewrite each "{{projectId}}" in it. */
  readonly body?: string;
  /** The client needs an object for PATCH, and sends its etag as If-Match. */
  readonly json?: object;
}

/** An abort closes the request's connection. */
export async function request<Reply>(
  dataset: Dataset,
  options: Request,
  signal: AbortSignal | undefined,
): Promise<Reply> {
  throwIfAborted(signal);
  const id = randomUUID();
  let sent: ClientRequest | undefined;
  const cut = (): void => void sent?.destroy();
  const onStart = (event: unknown): void => {
    const started = (event as { request: ClientRequest }).request;
    if (started.getHeader(ID_HEADER) !== id) return;
    sent = started;
    if (signal?.aborted) cut();
  };
  subscribe(REQUEST_START, onStart);
  signal?.addEventListener("abort", cut);
  const answered = new Promise<Reply>((resolve, reject) => {
    const headers = { "Content-Type": "application/json", [ID_HEADER]: id };
    dataset.request({ ...options, headers }, (error: Error | null, reply: unknown) =>
      error ? reject(error) : resolve(reply as Reply),
    );
  }).finally(() => {
    unsubscribe(REQUEST_START, onStart);
    signal?.removeEventListener("abort", cut);
  });
  return untilAborted(answered, signal);
}
