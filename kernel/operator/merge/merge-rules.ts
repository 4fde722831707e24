import { Parsed, TimePlace } from "../../abi";
import { Expression, evaluateAll } from "../../expr/expression";
import { timeError } from "../../expr/parse-text";
import { logTime } from "../../format/log-time";
import { ByteList } from "../../memory/byte-list";
import { pushBytesKey } from "../../order/keys";
import { Batch } from "../../vector/batch";
import { spanLength, spanStart } from "../../vector/span";
import { Output } from "../output";
import { prepareKeys, pushKeys, SortKey } from "../sort-keys";

export enum Keyed {
  Yes,
  /** The record is bad, and its error is noted. */
  Bad,
  /** A line of a log that has no time. */
  Untimed,
}

/** What all inputs of a merge share. */
export class MergeRules {
  /** The condition that a log's timed line must meet, for itself and the lines below it. */
  logFilter: Expression | null = null;
  readonly spellings: Expression[] = [];
  windowNanoseconds: i64 = 0;
  /** Whether equal keys are out of order too. */
  isStrict: bool = false;

  constructor(
    readonly keys: SortKey[],
    readonly output: Output,
  ) {}

  @inline get isByTime(): bool {
    return logTime.place !== TimePlace.None;
  }

  /** Computes all that entries are made of, and drops the rows where that fails. */
  prepare(batch: Batch): void {
    while (batch.rowCount > 0) {
      prepareKeys(this.keys, batch);
      evaluateAll(this.spellings, batch);
      this.output.prepare(batch);
      if (!batch.dropRejected()) break;
    }
  }

  /** Unless the answer is Yes, nothing was pushed. */
  pushKey(out: ByteList, batch: Batch, row: u32, record: u64): Keyed {
    if (!this.isByTime) {
      const keys = this.keys;
      inline.always(pushKeys(keys, out, batch, row));
      return Keyed.Yes;
    }
    const parsed = logTime.pushKey(out, record);
    if (parsed < Parsed.Ambiguous) return parsed === Parsed.Value ? Keyed.Yes : Keyed.Untimed;
    batch.addError(record, timeError(parsed), record);
    return Keyed.Bad;
  }

  /** As sized bytes, if there are any. */
  pushSpellings(out: ByteList, row: u32): void {
    if (this.spellings.length === 0) return;
    const offset = out.length;
    out.push<u32>(0);
    for (let index = 0; index < this.spellings.length; index++) {
      const span = this.spellings[index].result.at(row);
      pushBytesKey(out, spanStart(span), spanLength(span));
    }
    store<u32>(out.start + offset, out.length - offset - 4);
  }
}
