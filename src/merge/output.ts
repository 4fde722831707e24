import type { Settings } from "./settings.js";
import type { Windows } from "./windows.js";

/** Gathers slots, in merged order, into the batch to hand out, and folds values with equal keys. */
export class Output {
  values: unknown[] = [];
  sources: number[] = [];
  count = 0;
  /** The slot that holds the last key gathered, or -1. */
  lastSlot = -1;
  /** The fold of the values with that key, which more may yet join. */
  private folded: unknown;
  private foldedSource = 0;
  private readonly settings: Settings;

  constructor(settings: Settings) {
    this.settings = settings;
  }

  begin(): void {
    if (!this.settings.reuse) {
      // The last batch's size is the best guess at this one's.
      this.values = new Array(this.count);
      if (this.settings.withSource) this.sources = new Array(this.count);
    }
    this.count = 0;
  }

  gather(windows: Windows, order: number[], count: number): void {
    const { unique, combine, withSource } = this.settings;
    if (unique || combine) {
      for (let i = 0; i < count; i++) this.fold(windows, order[i]);
      return;
    }
    const { values, sources, count: start } = this;
    const { values: slots, shift } = windows;
    for (let i = 0; i < count; i++) values[start + i] = slots[order[i]];
    if (withSource) for (let i = 0; i < count; i++) sources[start + i] = order[i] >> shift;
    this.count += count;
  }

  /** Adds the open fold, once nothing more can join it. */
  flush(): void {
    if (this.settings.combine && this.lastSlot >= 0) this.add(this.folded, this.foldedSource);
  }

  end(): unknown[] {
    if (this.values.length > this.count) this.values.length = this.count;
    if (this.sources.length > this.count) this.sources.length = this.count;
    return this.values;
  }

  private fold(windows: Windows, slot: number): void {
    const { combine, unique } = this.settings;
    const value = windows.values[slot];
    const source = slot >> windows.shift;
    if (this.lastSlot < 0 || windows.before(this.lastSlot, slot)) {
      if (combine) this.flush();
      else this.add(value, source);
      this.folded = value;
      this.foldedSource = source;
    } else if (combine) {
      this.folded = combine(this.folded, value);
      if (unique) this.foldedSource = source;
    }
    this.lastSlot = slot;
  }

  private add(value: unknown, source: number): void {
    if (this.settings.withSource) this.sources[this.count] = source;
    this.values[this.count++] = value;
  }
}
