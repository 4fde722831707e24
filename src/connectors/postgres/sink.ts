import { isDeepStrictEqual } from "node:util";
import type { Pool, PoolClient } from "pg";
import { InvalidRowsError } from "../../batch/invalid-rows-error.js";
import { invalidOption, MillraceError, messageOf, throwIfAborted } from "../../common/errors.js";
import { explainMissing } from "../../common/import-optional.js";
import { redactUrl } from "../../common/redact-url.js";
import { untilAborted } from "../../common/until-aborted.js";
import { fieldsOf } from "../exact-json.js";
import { parseUrl, requireText } from "../opening.js";
import { encodeEach, throwIfRefused } from "../refusals.js";
import type { OpenOptions, Sink, SinkContext, SinkRow } from "../types.js";
import { CopyEncoder } from "./copy-encoder.js";
import { Loader } from "./loader.js";
import { describeTable, type Table } from "./table.js";

export interface PostgresSinkOptions extends OpenOptions {
  /** A connection URL. What it leaves out comes from the PG* environment variables. */
  url?: string;
  /** As in SQL: `clicks`, `app.clicks` or `"Clicks"`. It must exist. */
  table: string;
  /** The columns of a unique index. A row whose key is already there is skipped, so redelivery is harmless. */
  key?: string | readonly string[];
  /** Drops fields that have no column. By default they make their row invalid. */
  ignoreUnknown?: boolean;
  /** More options for the client's `Pool`. */
  client?: Record<string, unknown>;
}

const PACKAGES = "pg pg-copy-streams";
/** Bad values, broken constraints and check options, values past a limit, and what a trigger raises. */
const ROW_FAULT = /^(?:22...|23...|44000|54000|54001|P0001)$/;
const NO_UNIQUE_INDEX = "42P10";
const CONNECT_MS = 10_000;
/** How soon a change to the table is seen when it causes no error, as a new default does not. */
const DESCRIBE_EVERY_MS = 5000;

/** Writes rows by COPY, each field to the column of its name. */
export async function openPostgresSink(options: PostgresSinkOptions): Promise<Sink> {
  const { url, signal } = options;
  requireText(options.table, "table");
  if (url !== undefined) parseUrl(url);
  const [pg, copyStreams] = await Promise.all([
    import("pg").catch(explainMissing(PACKAGES)),
    import("pg-copy-streams").catch(explainMissing(PACKAGES)),
  ]);
  const pool = new pg.default.Pool({
    connectionString: url,
    fallback_application_name: "millrace",
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    // The batcher's workers are the limit.
    max: Infinity,
    ...options.client,
  });
  // A broken connection leaves the pool by itself, and fails its query if it has one.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const sink = new PostgresSink(pool, new Loader(copyStreams.from), options);
  try {
    await untilAborted(sink.verify(signal), signal);
    return sink;
  } catch (cause) {
    void sink.close();
    if (cause instanceof MillraceError) throw cause;
    if ((cause as { code?: string }).code === NO_UNIQUE_INDEX) {
      throw invalidOption(`the key needs a unique index on ${options.table} (${options.key})`);
    }
    const message = `cannot write to ${options.table} at ${redactUrl(url ?? "PostgreSQL")}: ${describe(cause)}`;
    throw new MillraceError("CONNECTION_FAILED", message, { cause });
  }
}

class PostgresSink implements Sink {
  readonly #pool: Pool;
  readonly #loader: Loader;
  readonly #tableName: string;
  readonly #key: readonly string[];
  readonly #ignoreUnknown: boolean;
  #table: Table | undefined;
  #describedAtMs = 0;
  #closed: Promise<void> | undefined;

  constructor(pool: Pool, loader: Loader, { table, key = [], ignoreUnknown = false }: PostgresSinkOptions) {
    this.#pool = pool;
    this.#loader = loader;
    this.#tableName = table;
    this.#key = [key].flat();
    this.#ignoreUnknown = ignoreUnknown;
  }

  readonly write = (rows: readonly SinkRow[], context: SinkContext = {}) => this.#send("load", rows, context);
  readonly check = (rows: readonly SinkRow[], context: SinkContext = {}) => this.#send("rehearse", rows, context);

  /** Rehearses a write of no rows, so that a missing table, index or privilege shows before any message is read. */
  verify(signal: AbortSignal | undefined): Promise<void> {
    return this.#withClient(signal, async (client) => {
      const table = await this.#describe(client);
      await this.#loader.rehearse(client, table, [{ columns: table.columns, text: "" }]);
    });
  }

  close(): Promise<void> {
    this.#closed ??= this.#pool.end();
    return this.#closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #send(action: "load" | "rehearse", rows: readonly SinkRow[], { signal }: SinkContext): Promise<void> {
    if (this.#closed) throw new MillraceError("CLOSED", "the PostgreSQL sink is closed");
    const sending = this.#withClient(signal, async (client) => {
      if (performance.now() - this.#describedAtMs > DESCRIBE_EVERY_MS) this.#table = undefined;
      let encoded = this.#table && this.#encode(this.#table, rows);
      if (!encoded || encoded.sawUnknownField) {
        // A column may have been added or renamed since the table was last described.
        const table = await this.#describe(client);
        if (!encoded || !isDeepStrictEqual(table, encoded.table)) encoded = this.#encode(table, rows);
      }
      if (encoded.copies.length > 0) await this.#loader[action](client, encoded.table, encoded.copies);
      return encoded.refused;
    });
    throwIfRefused(await sending.catch((cause: unknown) => Promise.reject(this.#classify(cause))));
  }

  #encode(table: Table, rows: readonly SinkRow[]) {
    const encoder = new CopyEncoder(table, this.#ignoreUnknown);
    const refused = encodeEach(rows, (row) => encoder.add(fieldsOf(row)));
    return { table, refused, copies: [...encoder.copies.values()], sawUnknownField: encoder.sawUnknownField };
  }

  async #describe(client: PoolClient): Promise<Table> {
    this.#table = await describeTable(client, this.#tableName, this.#key);
    this.#describedAtMs = performance.now();
    return this.#table;
  }

  #classify(cause: unknown): MillraceError {
    if (isRowFault(cause)) return new InvalidRowsError(describe(cause), { cause });
    this.#table = undefined;
    if (cause instanceof MillraceError) return cause;
    return new MillraceError("WRITE_FAILED", `cannot write to ${this.#tableName}: ${describe(cause)}`, { cause });
  }

  /** An abort cuts the connection, which rolls back whatever has not been committed. */
  async #withClient<Result>(signal: AbortSignal | undefined, work: (client: PoolClient) => Promise<Result>) {
    const client = await this.#pool.connect();
    let isSound = false;
    try {
      throwIfAborted(signal);
      const result = await untilAborted(work(client), signal);
      isSound = true;
      return result;
    } catch (error) {
      isSound = isRowFault(error);
      throw error;
    } finally {
      client.release(!isSound);
    }
  }
}

function isRowFault(error: unknown): boolean {
  return ROW_FAULT.test((error as { code?: string }).code ?? "");
}

/** A refused connection to a name with several addresses has a code and no message. */
function describe(error: unknown): string {
  return messageOf(error) || String((error as { code?: string }).code);
}
