import { MillraceError } from "../common/errors.js";

export interface InvalidRow {
  /** The row's place in the array that `write` was given. */
  readonly index: number;
  readonly reason?: string;
}

export interface InvalidRowsDetails {
  /** Which rows are invalid. Without it, the batcher splits the batch until it has found them. */
  rows?: readonly InvalidRow[];
  /** Whether the rows not listed were written. By default they were not, and are sent again. */
  othersWritten?: boolean;
  cause?: unknown;
}

/** Thrown by a sink to say that trying the same rows again cannot help. */
export class InvalidRowsError extends MillraceError {
  readonly rows: readonly InvalidRow[];
  readonly othersWritten: boolean;

  constructor(message: string, { rows = [], othersWritten = false, ...details }: InvalidRowsDetails = {}) {
    super("BAD_RECORD", message, details);
    this.rows = rows;
    this.othersWritten = othersWritten;
  }
}
