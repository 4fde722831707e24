import { classOf, copyOf, type TypedArrayClass } from "./batches.js";
import { createCascade } from "./cascade.js";
import { NONE } from "./matches.js";
import { createOutput } from "./output.js";
import { type Obstacle, type Reader, take } from "./reader.js";
import type { Settings } from "./settings.js";
import { MAX_ORDER_LENGTH } from "./sizes.js";
import { createTree } from "./tree.js";
import { createWindows } from "./windows.js";

/** Items for the caller (values, or one whole batch), or the reason why there are none yet. */
type Step = ArrayLike<unknown> | Obstacle;

/**
 * The core of every merge. It never waits, and it hands out all that it has merged before it asks a source for more:
 * so no value is held back, and a source's error comes after the values before it.
 */
export function* mergeSteps(readers: Reader[], settings: Settings): Generator<Step, undefined> {
  const { batched, batchSize, reuse, assumeSorted } = settings;
  const isPlain = !(settings.unique || settings.combine || settings.withSource);
  /** The class of every batch so far, while they are typed arrays of one class; null before the first. */
  let Class: TypedArrayClass | undefined | null = null;

  const noteClass = ({ left, batch }: Reader): void => {
    if (left > 0 && Class !== undefined) {
      const found = classOf(batch);
      Class = Class === null || Class === found ? found : undefined;
    }
  };

  for (const reader of readers) reader.topUp();
  for (const reader of readers) yield* advance(reader, noteClass);

  if (isPlain && batched && assumeSorted && readers.length === 1) {
    for (const [reader] = readers; yield* advance(reader, noteClass); ) {
      const { batch, left } = reader;
      const start = batch.length - left;
      take(reader, Math.min(left, batchSize));
      yield [reuse && batch.length <= batchSize ? batch : copyOf(batch, start, start + batchSize)];
    }
  }

  const round = isPlain && !settings.key ? createCascade(readers, settings) : undefined;
  for (let result = round?.(batched && !Class); result; result = round?.(batched && !Class)) {
    const [merged, limiting] = result;
    for (let start = 0; batched && start < merged.length; start += batchSize) {
      const part = !Class && merged.length <= batchSize ? merged : copyOf(merged, start, start + batchSize);
      yield [Class && classOf(part) !== Class ? new (Class as TypedArrayClass)(part) : part];
    }
    if (!batched) yield merged;
    yield* advance(limiting, noteClass);
  }

  const windows = createWindows(readers, settings);
  const { shift, ends, load, check } = windows;
  const order = new Int32Array(Math.min(2 * windows.slots.length, MAX_ORDER_LENGTH));
  const tree = createTree(windows, readers.filter(({ left }) => left > 0).map(load), order, assumeSorted);
  const output = createOutput(windows, order, settings);
  try {
    for (let room = batchSize, count = tree.run(room); count > 0; count = tree.run(room)) {
      const last = order[count - 1];
      const source = last >> shift;
      const reader = readers[source];
      const isDrained = last + 1 === ends[source];
      room = batchSize - output.gather(count);
      if (room === 0 || (isDrained && reader.left === 0 && !reader.whole)) {
        yield output.flush(Class);
        room = batchSize;
        if (isDrained) yield* advance(reader, noteClass);
      }
      const head = isDrained ? (reader.left > 0 ? load(reader) : NONE) : check(last + 1);
      if (head !== NONE) output.follow(head - 1);
      tree.replace(source, head);
    }
    output.finish();
  } finally {
    yield output.flush(Class);
  }
}

/** Declared once, since each new generator function costs microseconds. */
function* advance(reader: Reader, onBatch: (reader: Reader) => void): Generator<Obstacle, number> {
  for (let obstacle = reader.advance(); obstacle; obstacle = reader.advance()) yield obstacle;
  onBatch(reader);
  return reader.left;
}
