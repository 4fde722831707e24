import type { MillraceError } from "../../common/errors.js";
import { WHOLE_LINE } from "../../kernel/abi.js";
import type { ClassCounts } from "../../kernel/evidence.js";
import { type ColumnName, matchName } from "../../query/column-names.js";
import type { InputColumn, Schema } from "../../query/schema.js";
import { fieldAt, findColumn, type Located, missingColumnError, sampledCells } from "./sniff/find-column.js";
import type { Layout } from "./sniff/layout.js";

export interface TextColumn extends InputColumn {
  /** What to look for in the other inputs. */
  sought: ColumnName;
  located: Located;
}

/** The columns of the first input that is not empty. */
export class TextSchema implements Schema {
  readonly isJson: boolean;
  readonly hasNames: boolean;
  readonly #model: Layout;
  readonly #countClasses: (cells: string[]) => ClassCounts;
  readonly #columns = new Map<string, TextColumn>();

  constructor(model: Layout, countClasses: (cells: string[]) => ClassCounts) {
    this.#model = model;
    this.#countClasses = countClasses;
    this.isJson = model.json !== undefined;
    this.hasNames = model.names !== undefined;
  }

  find(name: ColumnName): TextColumn | undefined {
    const located = this.#model.isEmpty ? undefined : findColumn(name, this.#model);
    return located && this.#columnAt(located);
  }

  assume(name: ColumnName): TextColumn | undefined {
    return this.isJson || this.#model.isEmpty ? this.#columnAt({ field: 0, name: name.text }) : undefined;
  }

  unknown(name: ColumnName): MillraceError {
    return missingColumnError(name, this.#model);
  }

  all(keepsNesting: boolean): TextColumn[] {
    const { json, dialect, isEmpty } = this.#model;
    if (isEmpty) return [];
    if (json) return (keepsNesting ? json.outerKeys : json.names).map((name) => this.#columnAt({ field: 0, name }));
    const fields =
      dialect.syntax === "lines" ? [WHOLE_LINE] : Array.from({ length: dialect.fieldCount }, (_, field) => field);
    return fields.map((field) => this.#columnAt(fieldAt(field, this.#model)));
  }

  /** Of a column that this schema has given. */
  byKey(key: string): TextColumn {
    return this.#columns.get(key) as TextColumn;
  }

  #columnAt(located: Located): TextColumn {
    const model = this.#model;
    const { field, name } = located;
    const isByName = this.isJson || model.isEmpty;
    const key = isByName ? `name ${name}` : `field ${field}`;
    if (!this.#columns.has(key)) {
      let counts: ClassCounts | undefined;
      const sample = (): ClassCounts => (counts ??= this.#countClasses(sampledCells(located, model)));
      const hasOwnName =
        isByName || (model.names && field >= 0 && name !== "" && matchName(model.names, name).length === 1);
      const sought = hasOwnName ? { text: name } : { text: String(field + 1), number: field + 1 };
      this.#columns.set(key, { name, key, sample, sought, located });
    }
    return this.byKey(key);
  }
}
