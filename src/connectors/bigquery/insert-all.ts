import type { Table } from "@google-cloud/bigquery";
import type { InvalidRow } from "../../batch/invalid-rows-error.js";
import { MillraceError } from "../../common/errors.js";
import { request } from "./request.js";

export interface Insert {
  /** The row's place in its batch. */
  readonly index: number;
  /** `{"insertId": ..., "json": ...}` */
  readonly text: string;
  readonly bytes: number;
}

interface Reply {
  insertErrors?: { index?: number; errors?: { reason?: string; message?: string; location?: string }[] }[];
}

/** The limit is 10 MB; the rest is left for the envelope and the headers. */
export const MAX_REQUEST_BYTES = 9_900_000;
/** The size that Google recommends. */
export const MAX_REQUEST_ROWS = 500;
/** Every column sent is in the schema, so this means that a new one has yet to reach streaming inserts. */
const COLUMN_NOT_READY = /no such field/i;

/** Sends the rows in as many requests as the limits need, and returns those that are invalid. */
export async function insertAll(table: Table, inserts: readonly Insert[], signal?: AbortSignal): Promise<InvalidRow[]> {
  const refused: InvalidRow[] = [];
  for (const part of withinLimits(inserts)) await send(table, part, refused, signal);
  return refused;
}

function* withinLimits(inserts: readonly Insert[]): Generator<Insert[]> {
  let part: Insert[] = [];
  let bytes = 0;
  for (const insert of inserts) {
    if (part.length === MAX_REQUEST_ROWS || bytes + insert.bytes > MAX_REQUEST_BYTES) {
      yield part;
      part = [];
      bytes = 0;
    }
    part.push(insert);
    bytes += insert.bytes;
  }
  if (part.length > 0) yield part;
}

async function send(table: Table, part: Insert[], refused: InvalidRow[], signal?: AbortSignal): Promise<void> {
  const uri = `/tables/${table.id}/insertAll`;
  const body = `{"rows":[${part.map((insert) => insert.text).join(",")}]}`;
  const { insertErrors = [] } = await request<Reply>(table.dataset, { method: "POST", uri, body }, signal);
  const failed = new Set<Insert>();
  for (const { index = 0, errors = [] } of insertErrors) {
    const invalid = errors.find(({ reason, message = "" }) => reason === "invalid" && !COLUMN_NOT_READY.test(message));
    if (!invalid) continue;
    failed.add(part[index]);
    refused.push({ index: part[index].index, reason: [invalid.location, invalid.message].filter(Boolean).join(": ") });
  }
  const unwritten = insertErrors.filter(({ index = 0 }) => !failed.has(part[index]));
  if (unwritten.length === 0) return;
  if (failed.size === 0) {
    const errors = unwritten.flatMap((row) => row.errors ?? []);
    const { reason, message } = errors.find((error) => error.reason !== "stopped") ?? errors[0] ?? {};
    throw new MillraceError("WRITE_FAILED", `BigQuery did not take ${unwritten.length} rows: ${message || reason}`);
  }
  // One invalid row stops all the others, which can go again at once.
  await send(
    table,
    unwritten.map(({ index = 0 }) => part[index]),
    refused,
    signal,
  );
}
