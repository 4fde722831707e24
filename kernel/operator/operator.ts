import { Batch, Source } from "../vector/batch";

/** Looks at a batch on its way, and may drop rows. */
export abstract class Step {
  abstract apply(batch: Batch): void;
}

/** Where batches end. */
export abstract class Sink {
  /** Once set, it wants no more batches. */
  isFull: bool = false;

  /** The batch has rows. */
  abstract consume(batch: Batch): void;

  /** Gives up what it holds as raw fields, which only their own dialect can read. */
  leaveDialect(): void {}

  /** Writes out all that it holds. */
  flush(): void {}
}

export function runPipeline(source: Source, steps: Step[], sink: Sink, batch: Batch): void {
  while (!sink.isFull && source.next(batch)) {
    batch.acceptedCount += batch.rowCount;
    for (let index = 0; index < steps.length && batch.rowCount > 0; index++) steps[index].apply(batch);
    if (batch.rowCount > 0) sink.consume(batch);
  }
}
