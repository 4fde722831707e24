// Records from one program differ in their values, and hardly in the text between them. That text is learned from the
// parser, as a tree of steps; a record that follows a known branch needs only a comparison for each key.

import { Arena } from "../memory/arena";
import { QUOTE } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { firstSetLane, headMask } from "../memory/bytes";
import { Batch } from "../vector/batch";
import { batchRows } from "../vector/row-list";
import { spanEnd, spanOf, spanStart, withoutCr } from "../vector/span";
import { Column } from "../vector/vector";
import { Scalar } from "./json-parser";
import { skipBareValue, skipString } from "./json-text";

/** Past these, the parser is faster than the search for a branch. */
const MAX_BYTES: usize = 1 << 17;
const MAX_ALTERNATIVES = 6;

/** What follows a step's text. */
enum Then {
  Scalar,
  MoreText,
  End,
}

/** Up to 16 bytes of fixed text. */
@unmanaged
class Step {
  text: v128;
  length: u32;
  after: Then;
  /** The first step after this one. */
  next: Step | null;
  /** The list of spans that its value goes to, or 0. */
  spans: usize;
  /** What to try when this step's text is not there. */
  alternative: Step | null;
}

export class JsonShapes {
  private readonly arena: Arena = new Arena();
  /** Its `next` is the first step. */
  private readonly root: Step = changetype<Step>(heap.alloc(offsetof<Step>()));

  constructor() {
    this.forget();
  }

  forget(): void {
    this.root.next = null;
    this.arena.reset();
  }

  /**
   * Adds a row for each line after `offset`, until the batch is full or a line is of no known shape, which does not mean
   * that it is wrong. Returns the offset before that line. Columns must start out empty.
   */
  readKnown(batch: Batch, offset: usize, lastOffset: usize): usize {
    const first = this.root.next;
    let rowOffset = batch.rowCount << 3;
    const records = batch.nextRecord - rowOffset;
    for (; offset < lastOffset && rowOffset < batchRows << 3; offset += 4, rowOffset += 8) {
      const record = inline.always(withoutCr(load<u64>(offset)));
      if (!this.match(first, record, rowOffset)) break;
      store<u64>(records + rowOffset, record);
    }
    batch.rowCount = rowOffset >> 3;
    return offset;
  }

  @inline private match(step: Step | null, record: u64, rowOffset: usize): bool {
    let at = spanStart(record);
    while (step) {
      const lengthAndAfter = load<u64>(changetype<usize>(step), offsetof<Step>("length"));
      if (firstSetLane(i8x16.ne(v128.load(at), step.text)) >= <u32>lengthAndAfter) {
        const value = at + <u32>lengthAndAfter;
        const after = <Then>(lengthAndAfter >> 32);
        if (after === Then.MoreText) {
          at = value;
          step = step.next;
          continue;
        }
        if (after !== Then.End) {
          const valueEnd =
            load<u8>(value) === QUOTE ? inline.always(skipString(value)) : inline.always(skipBareValue(value));
          if (valueEnd !== 0) {
            const nextAndSpans = load<u64>(changetype<usize>(step), offsetof<Step>("next"));
            const spans = <usize>(nextAndSpans >> 32);
            if (spans) store<u64>(spans + rowOffset, spanOf(value, valueEnd));
            at = valueEnd;
            step = changetype<Step | null>(<usize>nextAndSpans);
            continue;
          }
        } else if (value === spanEnd(record)) return true;
      }
      step = step.alternative;
    }
    return false;
  }

  /** Learns a record that the parser has accepted. */
  learn(start: usize, end: usize, scalars: ByteList): void {
    let step: Step | null = this.root;
    for (let at = scalars.start; step && at < scalars.end; at += offsetof<Scalar>()) {
      const scalar = changetype<Scalar>(at);
      step = this.stepsAfter(step, start, scalar.start, Then.Scalar, scalar.column);
      start = scalar.end;
    }
    this.stepsAfter(step, start, end, Then.End, null);
  }

  private stepsAfter(step: Step | null, at: usize, end: usize, after: Then, column: Column | null): Step | null {
    for (; step && end - at > 16; at += 16) step = this.stepAfter(step, at, 16, Then.MoreText);
    const last = this.stepAfter(step, at, <u32>(end - at), after);
    if (last && column) last.spans = column.own;
    return last;
  }

  /** Finds or adds a step; null when there is no room for it. */
  private stepAfter(previous: Step | null, at: usize, length: u32, after: Then): Step | null {
    if (!previous) return null;
    const text = v128.and(v128.load(at), headMask(length));
    let last: Step | null = null;
    let count = 0;
    let known = previous.next;
    while (known) {
      if (known.length === length && known.after === after && !v128.any_true(v128.xor(known.text, text))) return known;
      last = known;
      count++;
      known = known.alternative;
    }
    if (count === MAX_ALTERNATIVES || this.arena.usedBytes > MAX_BYTES) return null;
    const step = changetype<Step>(this.arena.allocate(offsetof<Step>()));
    step.text = text;
    step.length = length;
    step.after = after;
    step.next = step.alternative = null;
    step.spans = 0;
    if (last) last.alternative = step;
    else previous.next = step;
    return step;
  }
}
