// Records from one program differ in their values, and hardly in the text between them. That text is learned from the
// parser, as a tree of steps; a record that follows a known branch needs only a comparison for each key.
import { Arena } from "../memory/arena";
import { copyBytes, equalBytes, headMask } from "../memory/bytes";
import { block, Column } from "./block";
import { JsonParser, MAX_SHAPE_DEPTH, OPEN_ARRAY, OPEN_OBJECT, ValueSeen } from "./json-parser";
import { skipScalar } from "./json-text";
import { spanOf } from "./span";

const MAX_BYTES: usize = 1 << 18;
const MAX_ALTERNATIVES = 16;

/** Fixed text, then a value or the record's end. The text follows these fields in memory. */
@unmanaged
class Step {
  length: usize;
  /** The first step after the value; null at the record's end. */
  next: Step | null;
  /** What to try when this step's text is not there. */
  alternative: Step | null;
  column: Column | null;
  endsRecord: bool;
  /** Whether a container here would hold wanted paths, and so cannot be skipped. */
  scalarOnly: bool;

  @inline get text(): usize {
    return changetype<usize>(this) + offsetof<Step>();
  }
}

export class JsonShapes {
  private readonly arena: Arena = new Arena();
  /** Its `next` is the first step. */
  private readonly root: Step = changetype<Step>(heap.alloc(offsetof<Step>()));

  constructor(private readonly parser: JsonParser) {
    this.root.next = null;
  }

  /** Sets the columns of the block's next row. False means that the record is unknown, not that it is wrong. */
  match(at: usize, end: usize): bool {
    const row = block.rowCount;
    let step = this.root.next;
    while (step) {
      const length = step.length;
      const value = at + length;
      const differences = v128.xor(v128.load(at), v128.load(step.text));
      if (
        v128.any_true(v128.and(differences, headMask(min(length, 16)))) ||
        (length > 16 && (value > end || !equalBytes(at + 16, step.text + 16, length - 16)))
      ) {
        step = step.alternative;
        continue;
      }
      if (step.endsRecord) {
        if (value === end) return true;
        step = step.alternative;
        continue;
      }
      let valueEnd = inline.always(skipScalar(value));
      if (valueEnd === 0) {
        const first = load<u8>(value);
        const skippable = !step.scalarOnly && (first === OPEN_ARRAY || first === OPEN_OBJECT);
        if (skippable) valueEnd = this.parser.skipValue(value, end, MAX_SHAPE_DEPTH);
        if (valueEnd === 0) {
          step = step.alternative;
          continue;
        }
      }
      const column = step.column;
      if (column) column.set(row, spanOf(value, valueEnd));
      at = valueEnd;
      step = step.next;
    }
    return false;
  }

  /** Learns the record that the parser has just accepted. */
  learn(start: usize, end: usize): void {
    const values = this.parser.values;
    if (!this.parser.replayable) return;
    let step: Step | null = this.root;
    for (let at = values.start; step && at < values.end; at += offsetof<ValueSeen>()) {
      const value = changetype<ValueSeen>(at);
      step = this.stepAfter(step, start, value.start - start, false);
      const path = value.path;
      if (step && path) {
        step.column = path.column;
        step.scalarOnly = path.children.length > 0;
      }
      start = value.end;
    }
    if (step) this.stepAfter(step, start, end - start, true);
  }

  /** Finds or adds a step; null when there is no room for it. */
  private stepAfter(previous: Step, text: usize, length: usize, endsRecord: bool): Step | null {
    let last: Step | null = null;
    let count = 0;
    let known = previous.next;
    while (known) {
      if (known.length === length && known.endsRecord === endsRecord && equalBytes(known.text, text, length))
        return known;
      last = known;
      count++;
      known = known.alternative;
    }
    if (count === MAX_ALTERNATIVES || this.arena.usedBytes + length > MAX_BYTES) return null;
    const step = changetype<Step>(this.arena.allocate(offsetof<Step>() + length));
    step.length = length;
    step.next = step.alternative = null;
    step.column = null;
    step.endsRecord = endsRecord;
    step.scalarOnly = false;
    copyBytes(step.text, text, length);
    if (last) last.alternative = step;
    else previous.next = step;
    return step;
  }
}
