import type { Client, Connection, PoolClient, QueryResult, QueryResultRow } from "pg";
import type { from } from "pg-copy-streams";
import { throwIfAborted } from "../../common/errors.js";

export interface Driver {
  readonly Connection: typeof Connection;
  readonly copyFrom: typeof from;
}

/** What the client's type declarations leave out. */
type Backend = Client & { processID: number; secretKey: number; sslNegotiation: string };
type CancelConnection = Connection & {
  connect(portOrPath: number | string, host?: string): void;
  requestSsl(): void;
  cancel(processId: number, secretKey: number): void;
};

/** A connection in the hands of one write. Once the write's signal aborts, it starts no statement but a rollback. */
export class Session {
  /** A commit is never cancelled: that could end the wait for a synchronous standby, but would not undo it. */
  isCommitting = false;
  readonly #client: Backend;
  readonly #driver: Driver;
  readonly #signal: AbortSignal | undefined;
  #cancelling: CancelConnection | undefined;

  constructor(client: PoolClient, driver: Driver, signal: AbortSignal | undefined) {
    this.#client = client as PoolClient & Backend;
    this.#driver = driver;
    this.#signal = signal;
  }

  async query<Row extends QueryResultRow>(sql: string, values?: unknown[]): Promise<QueryResult<Row>> {
    throwIfAborted(this.#signal);
    return this.#client.query<Row>(sql, values);
  }

  copy(sql: string, text: string): Promise<void> {
    return new Promise((resolve, reject) => {
      throwIfAborted(this.#signal);
      const stream = this.#client.query(this.#driver.copyFrom(sql));
      // The listener stays, as a stream that the server refuses in mid-flow reports a second error.
      stream.on("error", reject).on("finish", resolve);
      stream.end(Buffer.from(text));
    });
  }

  /** Even one statement needs this: alone, it would commit whenever it ended, with nobody waiting for it. */
  async transaction(ending: "commit" | "rollback", work: () => Promise<unknown>): Promise<void> {
    await this.query("begin");
    try {
      await work();
      // Deferred checks can wait for locks, so they run while they can still be cancelled.
      await this.query("set constraints all immediate");
      throwIfAborted(this.#signal);
    } catch (error) {
      await this.#client.query("rollback").catch(() => {});
      throw error;
    }
    this.isCommitting = ending === "commit";
    await this.#client.query(ending).finally(() => {
      this.isCommitting = false;
    });
  }

  /** Asks the server to stop the running statement. Cutting the connection would not: a waiting backend never looks. */
  cancel(): void {
    const { host, port, ssl, sslNegotiation, processID, secretKey } = this.#client;
    this.#cancelling?.stream.destroy();
    const connection = new this.#driver.Connection({ ssl, sslNegotiation } as object) as CancelConnection;
    this.#cancelling = connection;
    // A request that fails is sent again, for as long as the statement runs.
    connection.on("error", () => {});
    connection.on(ssl ? "sslconnect" : "connect", () => connection.cancel(processID, secretKey));
    if (ssl && sslNegotiation !== "direct") connection.on("connect", () => connection.requestSsl());
    if (host.startsWith("/")) connection.connect(`${host}/.s.PGSQL.${port}`);
    else connection.connect(port, host);
  }

  /** Resolves once the backend has gone. */
  end(): Promise<void> {
    return this.#client.end();
  }

  destroy(): void {
    this.#cancelling?.stream.destroy();
    this.#client.connection.stream.destroy();
  }
}
