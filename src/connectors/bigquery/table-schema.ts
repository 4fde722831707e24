import type { Table, TableMetadata } from "@google-cloud/bigquery";
import { PermanentError } from "../../batch/permanent-error.js";
import { tell } from "../../common/tell.js";
import { untilAborted } from "../../common/until-aborted.js";
import type { OpenOptions } from "../types.js";
import { request } from "./request.js";
import type { Field } from "./schema.js";

const NOT_FOUND = 404;
/** For a caller that sets no limit of its own. */
const ANSWER_MS = 30_000;

/** The columns of the table, as last read, and the changes made to them: one at a time. */
export class TableSchema {
  /** Undefined until the table exists. */
  fields: readonly Field[] | undefined;
  #metadata: TableMetadata | undefined;
  #dropped: PermanentError | undefined;
  #lastChange: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly table: Table,
    private readonly onNotice: OpenOptions["onNotice"],
  ) {}

  get isDropped(): boolean {
    return this.#dropped !== undefined;
  }

  /** For minutes after a table is made again, BigQuery may take rows for it and lose them. */
  throwIfDropped(): void {
    if (this.#dropped) throw this.#dropped;
  }

  async read(signal: AbortSignal | undefined): Promise<void> {
    const metadata = await this.#request({ method: "GET", uri: `/tables/${this.table.id}` }, signal).catch((error) => {
      if (error.code !== NOT_FOUND) throw error;
      return undefined;
    });
    if (this.#metadata && (!metadata || metadata.creationTime !== this.#metadata.creationTime)) {
      const message = `the table ${this.table.id} was dropped during the load, and rows sent since may be lost`;
      this.#dropped ??= new PermanentError("NOT_FOUND", `${message}; start again some minutes after it is made again`);
    }
    this.throwIfDropped();
    if (metadata) this.#keep(metadata);
  }

  /** Reads the columns again, and then makes the table have those that `wanted` returns, if it returns any. */
  change(
    wanted: (fields: readonly Field[] | undefined) => readonly Field[] | undefined,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    const change = this.#lastChange.then(async () => {
      await this.read(signal);
      const fields = wanted(this.fields);
      if (!fields) return;
      const message = `${this.fields ? "added columns to" : "created"} the table ${this.table.id}`;
      // If another loader got there first, by the etag or the name, this fails and the write is tried again.
      this.#keep(await (this.fields ? this.#patch(fields, signal) : this.#create(fields, signal)));
      tell(this.onNotice, { kind: "created", message });
    });
    this.#lastChange = change.catch(() => {});
    return untilAborted(change, signal);
  }

  #patch(fields: readonly Field[], signal: AbortSignal | undefined): Promise<TableMetadata> {
    const json = { schema: { fields }, etag: this.#metadata?.etag };
    return this.#request({ method: "PATCH", uri: `/tables/${this.table.id}`, json }, signal);
  }

  #create(fields: readonly Field[], signal: AbortSignal | undefined): Promise<TableMetadata> {
    const { id: tableId, dataset } = this.table;
    const tableReference = { projectId: dataset.projectId, datasetId: dataset.id, tableId };
    const body = JSON.stringify({ tableReference, schema: { fields } });
    return this.#request({ method: "POST", uri: "/tables", body }, signal);
  }

  /** Later changes wait for this one, so it must end even if the service never answers. */
  #request(options: Parameters<typeof request>[1], signal: AbortSignal | undefined): Promise<TableMetadata> {
    const limit = AbortSignal.timeout(ANSWER_MS);
    const either = signal ? AbortSignal.any([signal, limit]) : limit;
    return request<TableMetadata>(this.table.dataset, options, either).catch((error: unknown) => {
      throw limit.aborted ? new Error(`BigQuery gave no answer in ${ANSWER_MS / 1000} s`) : error;
    });
  }

  #keep(metadata: TableMetadata): void {
    this.#metadata = metadata;
    this.fields = (metadata.schema?.fields ?? []) as Field[];
  }
}
