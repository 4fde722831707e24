import { createHash, randomUUID } from "node:crypto";
import type { Table } from "@google-cloud/bigquery";
import { checkOptions } from "../../common/check-options.js";
import { invalidOption, MillraceError, messageOf } from "../../common/errors.js";
import { explainMissing } from "../../common/import-optional.js";
import { fieldsAsGiven, requiredField } from "../exact-json.js";
import { requireText } from "../opening.js";
import { RawRecord } from "../raw-record.js";
import { encodeEach, throwIfRefused } from "../refusals.js";
import type { OpenOptions, Sink, SinkContext, SinkRow } from "../types.js";
import { type Insert, insertAll, MAX_REQUEST_BYTES, MAX_REQUEST_ROWS } from "./insert-all.js";
import { encodeRecord, type Field, GrowingSchema } from "./schema.js";
import { TableSchema } from "./table-schema.js";

export interface BigQuerySinkOptions extends OpenOptions {
  project: string;
  dataset: string;
  table: string;
  /** The field that gives a row's insert id. By default a message's own id does, or the row's place in its batch. */
  key?: string;
  /** Creates a missing table, with `schema` or else with columns for the first rows. */
  create?: boolean;
  schema?: readonly Field[];
  /** Adds a nullable column for each new field. */
  addColumns?: boolean;
  /** Drops fields that have no column. By default they make their row invalid. */
  ignoreUnknown?: boolean;
  /** More options for the client's constructor. */
  client?: Record<string, unknown>;
}

const MAX_INSERT_ID_LENGTH = 128;
/** About six minutes of retries: a new table or column takes minutes to reach streaming inserts. */
const ATTEMPTS_AFTER_CHANGE = 55;
/** Inserts may go on succeeding after their table is dropped, so only a look at the table shows that. */
const READ_TABLE_EVERY_MS = 5000;
const LAST_READ_MS = 5000;

/** Streams rows into a table by insertAll, each field to the column of its name. */
export async function openBigQuerySink(options: BigQuerySinkOptions): Promise<Sink> {
  checkOptions(options, [
    "project",
    "dataset",
    "table",
    "key",
    "create",
    "schema",
    "addColumns",
    "ignoreUnknown",
    "client",
    "onNotice",
  ]);
  for (const name of ["project", "dataset", "table"] as const) {
    requireText(options[name], name);
    if (/[/?#%]/.test(options[name])) throw invalidOption(`"${options[name]}" is not the name of a ${name}`);
  }
  const { BigQuery } = await import("@google-cloud/bigquery").catch(explainMissing("@google-cloud/bigquery"));
  // Retrying is the batcher's work.
  const client = new BigQuery({ projectId: options.project, retryOptions: { autoRetry: false }, ...options.client });
  const table = client.dataset(options.dataset).table(options.table);
  const schema = new TableSchema(table, options.onNotice);
  const name = `${options.project}.${options.dataset}.${options.table}`;
  await schema.read(options.signal).catch((cause: unknown) => {
    if (cause instanceof MillraceError) throw cause;
    throw new MillraceError("CONNECTION_FAILED", `cannot write to ${name}: ${messageOf(cause)}`, { cause });
  });
  if (!schema.fields && !options.create) {
    throw new MillraceError("NOT_FOUND", `there is no table ${name}; the option "create" makes it`);
  }
  return new BigQuerySink(table, schema, options);
}

class BigQuerySink implements Sink {
  readonly batching: Sink["batching"];
  readonly #table: Table;
  readonly #schema: TableSchema;
  readonly #options: BigQuerySinkOptions;
  /** The cause may have been a change to the table. */
  #lastWriteFailed = false;
  #readAtMs = performance.now();
  #hasWritten = false;

  constructor(table: Table, schema: TableSchema, options: BigQuerySinkOptions) {
    this.#table = table;
    this.#schema = schema;
    this.#options = options;
    const retry = options.create || options.addColumns ? { attempts: ATTEMPTS_AFTER_CHANGE } : {};
    this.batching = { maxItems: MAX_REQUEST_ROWS, retry };
  }

  readonly write = async (rows: readonly SinkRow[], { signal, batchId = randomUUID() }: SinkContext = {}) => {
    this.#schema.throwIfDropped();
    let encoded = this.#encode(rows, this.#schema.fields, batchId);
    const isStale = this.#lastWriteFailed || performance.now() - this.#readAtMs > READ_TABLE_EVERY_MS;
    if (encoded.sawUnknownField || !this.#schema.fields || isStale) {
      this.#lastWriteFailed = false;
      this.#readAtMs = performance.now();
      await this.#schema.change((fields) => this.#columnsFor(rows, fields), signal);
      encoded = this.#encode(rows, this.#schema.fields, batchId);
    }
    this.#hasWritten = true;
    const refused = await insertAll(this.#table, encoded.inserts, signal).catch((error: unknown) => {
      this.#lastWriteFailed = true;
      throw error;
    });
    throwIfRefused([...encoded.refused, ...refused]);
  };

  readonly check = async (rows: readonly SinkRow[]) => {
    const { fields } = this.#schema;
    throwIfRefused(this.#encode(rows, this.#columnsFor(rows, fields) ?? fields, "").refused);
  };

  /** Rejects if the table turns out to have been dropped. The client keeps no connection that holds the process open. */
  async close(): Promise<void> {
    if (!this.#hasWritten || this.#schema.isDropped) return;
    this.#hasWritten = false;
    // The rows are written, so a service that cannot say is no failure.
    await this.#schema.read(AbortSignal.timeout(LAST_READ_MS)).catch(() => {});
    this.#schema.throwIfDropped();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** The columns that the table should get for these rows, if the options allow any change. */
  #columnsFor(rows: readonly SinkRow[], current: readonly Field[] | undefined): readonly Field[] | undefined {
    const { schema: given, addColumns } = this.#options;
    const toCreate = current ? undefined : given;
    if (!addColumns && (current || given)) return toCreate;
    const schema = new GrowingSchema(current ?? given ?? []);
    // A row that no column can take is refused when it is encoded.
    encodeEach(rows, (row) => schema.fit(fieldsAsGiven(row)));
    return schema.hasGrown && schema.fields.length > 0 ? schema.fields : toCreate;
  }

  #encode(rows: readonly SinkRow[], fields: readonly Field[] | undefined, batchId: string) {
    const inserts: Insert[] = [];
    let sawUnknownField = false;
    const onUnknown = (name: string): void => {
      sawUnknownField = true;
      if (this.#options.ignoreUnknown) return;
      const why = this.#options.addColumns ? ", and BigQuery allows none of that name, or no more" : "";
      throw new MillraceError("BAD_RECORD", `${this.#table.id} has no column for the field "${name}"${why}`);
    };
    const refused = encodeEach(rows, (row, index) => {
      const json = encodeRecord(fieldsAsGiven(row), fields ?? [], onUnknown);
      if (json === "{}")
        throw new MillraceError("BAD_RECORD", `no field has a value for a column of ${this.#table.id}`);
      const text = `{"insertId":${JSON.stringify(this.#insertId(row, `${batchId}-${index}`))},"json":${json}}`;
      const bytes = Buffer.byteLength(text) + 1;
      if (bytes > MAX_REQUEST_BYTES) throw new MillraceError("LIMIT_EXCEEDED", "the row is past BigQuery's 10 MB");
      inserts.push({ index, text, bytes });
    });
    return { inserts, refused, sawUnknownField };
  }

  #insertId(row: SinkRow, place: string): string {
    const { key } = this.#options;
    const ownId = row instanceof RawRecord ? row.id : place;
    const id = key === undefined ? ownId : requiredField(row, key);
    return id.length > 0 && id.length <= MAX_INSERT_ID_LENGTH ? id : createHash("sha256").update(id).digest("hex");
  }
}
