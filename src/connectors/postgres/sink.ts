import { isDeepStrictEqual } from "node:util";
import type { PoolConfig } from "pg";
import { type InvalidRow, InvalidRowsError } from "../../batch/invalid-rows-error.js";
import { checkOptions } from "../../common/check-options.js";
import { invalidOption, MillraceError, messageOf, throwIfAborted } from "../../common/errors.js";
import { explainMissing } from "../../common/import-optional.js";
import { redactUrl } from "../../common/redact-url.js";
import { untilAborted } from "../../common/until-aborted.js";
import { fieldsAsGiven } from "../exact-json.js";
import { requireText } from "../opening.js";
import { encodeEach, throwIfRefused } from "../refusals.js";
import type { OpenOptions, Sink, SinkContext, SinkRow } from "../types.js";
import { CopyEncoder } from "./copy-encoder.js";
import { Loader } from "./loader.js";
import type { Session } from "./session.js";
import { Sessions } from "./sessions.js";
import { describeTable, type Table } from "./table.js";
import { clientOptionsOf } from "./url.js";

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
const NO_UNIQUE_INDEX = "42P10";
const CONNECT_MS = 10_000;
const KEEP_ALIVE_MS = 10_000;
/** How soon a change to the table is seen when it causes no error, as a new default does not. */
const DESCRIBE_EVERY_MS = 5000;

/** Writes rows by COPY, each field to the column of its name. */
export async function openPostgresSink(options: PostgresSinkOptions): Promise<Sink> {
  checkOptions(options, ["url", "table", "key", "ignoreUnknown", "client", "onNotice"]);
  const { url, signal } = options;
  requireText(options.table, "table");
  const config: PoolConfig = {
    fallback_application_name: "millrace",
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
    // The batcher's workers are the limit.
    max: Infinity,
    ...options.client,
    ...(url !== undefined && clientOptionsOf(url, options.client)),
  };
  const [pg, copyStreams] = await Promise.all([
    import("pg").catch(explainMissing(PACKAGES)),
    import("pg-copy-streams").catch(explainMissing(PACKAGES)),
  ]);
  try {
    // Making a client reads the certificate files and checks the settings, without connecting.
    new pg.default.Client(config);
  } catch (cause) {
    throw invalidOption(`cannot use ${redactUrl(url ?? "the PostgreSQL settings")}: ${messageOf(cause)}`);
  }
  const pool = new pg.default.Pool(config);
  // A broken connection leaves the pool by itself, and fails its query if it has one.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const driver = { Connection: pg.default.Connection, copyFrom: copyStreams.from };
  const sink = new PostgresSink(new Sessions(pool, driver), options);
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
  readonly #sessions: Sessions;
  readonly #loader = new Loader();
  /** By batch id, the aborted attempts that may have committed. Their retries wait to hear, and do not repeat them. */
  readonly #abortedAttempts = new Map<string | undefined, Promise<InvalidRow[] | undefined>>();
  readonly #tableName: string;
  readonly #key: readonly string[];
  readonly #ignoreUnknown: boolean;
  #table: Table | undefined;
  #describedAtMs = 0;
  #closed: Promise<void> | undefined;

  constructor(sessions: Sessions, { table, key = [], ignoreUnknown = false }: PostgresSinkOptions) {
    this.#sessions = sessions;
    this.#tableName = table;
    this.#key = [key].flat();
    this.#ignoreUnknown = ignoreUnknown;
  }

  readonly write = async (rows: readonly SinkRow[], { signal, batchId }: SinkContext = {}): Promise<void> => {
    const earlier = this.#abortedAttempts.get(batchId);
    let refused = earlier && (await untilAborted(earlier, signal));
    this.#abortedAttempts.delete(batchId);
    if (!refused) {
      const sending = this.#send(rows, "commit", signal);
      const remember = (): void => {
        const outcome = sending.catch(() => void this.#abortedAttempts.delete(batchId));
        this.#abortedAttempts.set(batchId, outcome);
      };
      if (batchId) signal?.addEventListener("abort", remember);
      refused = await sending.finally(() => signal?.removeEventListener("abort", remember));
    }
    throwIfRefused(refused);
  };

  readonly check = async (rows: readonly SinkRow[], { signal }: SinkContext = {}): Promise<void> => {
    throwIfRefused(await this.#send(rows, "rollback", signal));
  };

  /** Shows a missing table, index or privilege before any message is read. */
  verify(signal: AbortSignal | undefined): Promise<void> {
    return this.#sessions.run(signal, async (session) => this.#loader.verify(session, await this.#describe(session)));
  }

  close(): Promise<void> {
    this.#closed ??= this.#sessions.close();
    return this.#closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Resolves to the rows that could not be encoded, once the others are through. */
  async #send(rows: readonly SinkRow[], ending: "commit" | "rollback", signal: AbortSignal | undefined) {
    if (this.#closed) throw new MillraceError("CLOSED", "the PostgreSQL sink is closed");
    const sending = this.#sessions.run(signal, async (session) => {
      if (performance.now() - this.#describedAtMs > DESCRIBE_EVERY_MS) this.#table = undefined;
      let encoded = this.#table && this.#encode(this.#table, rows);
      if (!encoded || encoded.sawUnknownField) {
        // A column may have been added or renamed since the table was last described.
        const table = await this.#describe(session);
        if (!encoded || !isDeepStrictEqual(table, encoded.table)) encoded = this.#encode(table, rows);
      }
      if (encoded.runs.length > 0) await this.#loader.load(session, encoded.table, encoded.runs, ending);
      return encoded.refused;
    });
    return sending.catch((cause: unknown) => {
      throwIfAborted(signal);
      throw this.#explain(cause);
    });
  }

  #encode(table: Table, rows: readonly SinkRow[]) {
    const encoder = new CopyEncoder(table, this.#ignoreUnknown);
    const refused = encodeEach(rows, (row) => encoder.add(fieldsAsGiven(row)));
    return { table, refused, runs: encoder.runs, sawUnknownField: encoder.sawUnknownField };
  }

  async #describe(session: Session): Promise<Table> {
    this.#table = await describeTable(session, this.#tableName, this.#key);
    this.#describedAtMs = performance.now();
    return this.#table;
  }

  #explain(cause: unknown): MillraceError {
    if (cause instanceof InvalidRowsError) return cause;
    this.#table = undefined;
    if (cause instanceof MillraceError) return cause;
    return new MillraceError("WRITE_FAILED", `cannot write to ${this.#tableName}: ${describe(cause)}`, { cause });
  }
}

/** A refused connection to a name with several addresses has a code and no message. */
function describe(error: unknown): string {
  return messageOf(error) || String((error as { code?: string }).code);
}
