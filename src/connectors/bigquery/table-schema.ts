import type { Table } from "@google-cloud/bigquery";
import { tell } from "../../common/tell.js";
import type { OpenOptions } from "../types.js";
import type { Field } from "./schema.js";

const NOT_FOUND = 404;

/** The columns of the table, as last read, and the changes made to them: one at a time. */
export class TableSchema {
  /** Undefined while the table does not exist. */
  fields: readonly Field[] | undefined;
  #etag: string | undefined;
  #lastChange: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly table: Table,
    private readonly onNotice: OpenOptions["onNotice"],
  ) {}

  async read(): Promise<void> {
    try {
      const [metadata] = await this.table.getMetadata();
      this.fields = metadata.schema?.fields ?? [];
      this.#etag = metadata.etag;
    } catch (error) {
      if ((error as { code?: unknown }).code !== NOT_FOUND) throw error;
      this.fields = undefined;
    }
  }

  /** Reads the columns again, and then makes the table have those that `wanted` returns, if it returns any. */
  change(wanted: (fields: readonly Field[] | undefined) => readonly Field[] | undefined): Promise<void> {
    const change = this.#lastChange.then(async () => {
      await this.read();
      const fields = wanted(this.fields);
      if (!fields) return;
      const schema = { fields: [...fields] };
      // If another loader got there first, by the etag or the name, this fails and the write is tried again.
      await (this.fields ? this.table.setMetadata({ schema, etag: this.#etag }) : this.table.create({ schema }));
      tell(this.onNotice, {
        kind: "created",
        message: `${this.fields ? "added columns to" : "created"} the table ${this.table.id}`,
      });
      await this.read();
    });
    this.#lastChange = change.catch(() => {});
    return change;
  }
}
