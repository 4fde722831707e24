/** Counts the rows of a result, of which those from `offset` up to, but not including, `end` are written. */
export class Quota {
  offset: f64 = 0;
  end: f64 = Infinity;
  count: f64 = 0;

  @inline get isUsedUp(): bool {
    return this.count >= this.end;
  }

  /** Counts a row, and returns whether it is to be written. */
  @inline takeRow(): bool {
    return ++this.count > this.offset && this.count <= this.end;
  }
}
