// Records from one program differ in their values, and hardly in the text between them. That text is learned from the
// parser, as a tree of steps; a record that follows a known branch needs only a comparison for each key.

import { Arena } from "../memory/arena";
import { OPEN_BRACE, OPEN_BRACKET } from "../memory/ascii";
import { firstSetLane, headMask } from "../memory/bytes";
import { Batch } from "../vector/batch";
import { batchRows } from "../vector/row-list";
import { spanEnd, spanOf, spanStart, withoutCr } from "../vector/span";
import { JsonParser, MAX_SHAPE_DEPTH, ValueSeen } from "./json-parser";
import { JsonPath } from "./json-path";
import { skipScalar } from "./json-text";

const MAX_BYTES: usize = 1 << 18;
const MAX_ALTERNATIVES = 16;

/** What follows a step's text. */
enum Then {
  Value,
  /** A container here would hold wanted paths, and so cannot be skipped. */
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

  constructor(private readonly parser: JsonParser) {
    this.root.next = null;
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
          let valueEnd = inline.always(skipScalar(value));
          if (valueEnd === 0 && after === Then.Value) valueEnd = this.skipContainer(value, spanEnd(record));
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

  private skipContainer(at: usize, end: usize): usize {
    const first = load<u8>(at);
    return first === OPEN_BRACKET || first === OPEN_BRACE ? this.parser.skipValue(at, end, MAX_SHAPE_DEPTH) : 0;
  }

  /** Learns the record that the parser has just accepted. */
  learn(start: usize, end: usize): void {
    const values = this.parser.values;
    if (!this.parser.replayable) return;
    let step: Step | null = this.root;
    for (let at = values.start; step && at < values.end; at += offsetof<ValueSeen>()) {
      const value = changetype<ValueSeen>(at);
      step = this.stepsAfter(step, start, value.start, value.path, false);
      start = value.end;
    }
    this.stepsAfter(step, start, end, null, true);
  }

  private stepsAfter(step: Step | null, at: usize, end: usize, path: JsonPath | null, endsRecord: bool): Step | null {
    for (; end - at > 16; at += 16) step = this.stepAfter(step, at, 16, Then.MoreText);
    const holdsPaths = path !== null && path.children.length > 0;
    const last = this.stepAfter(
      step,
      at,
      <u32>(end - at),
      endsRecord ? Then.End : holdsPaths ? Then.Scalar : Then.Value,
    );
    const column = path ? path.column : null;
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
