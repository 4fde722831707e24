import type { MillraceError } from "../common/errors.js";
import type { ClassCounts } from "../kernel/evidence.js";
import type { ColumnName } from "./column-names.js";

export interface InputColumn {
  name: string;
  /** Tells it from the other columns, even from one of the same name. */
  key: string;
  /** What its first values look like. */
  sample(): ClassCounts;
}

/** What a format tells the binder about a job's inputs. */
export interface Schema {
  /** Whether its values are JSON's, which keep their types in JSON output. */
  isJson: boolean;
  hasNames: boolean;
  find(name: ColumnName): InputColumn | undefined;
  /** A column that the first records lack, where a later one may still have it. */
  assume(name: ColumnName): InputColumn | undefined;
  unknown(name: ColumnName): MillraceError;
  /** What `*` stands for. With `keepsNesting`, an object is one column. */
  all(keepsNesting: boolean): InputColumn[];
}
