import { Parsed } from "../../abi";
import { Expression } from "../../expr/expression";
import { logTime } from "../../format/log-time";
import { ByteList } from "../../memory/byte-list";
import { compareBytes } from "../../memory/bytes";
import { ENTRY_HEADER_BYTES, Entry } from "../../order/entry";
import { leadingWords, risesFrom } from "../../order/key-prefix";
import { MISSING_TAG, pushTimeKey, readTimeKeyNanoseconds, readTimeKeySeconds, TIME_KEY_BYTES } from "../../order/keys";
import { entryOf, ITEM_BYTES, setItem, sortItems } from "../../order/radix-sort";
import { Batch } from "../../vector/batch";
import { newRowList, setRowAt } from "../../vector/row-list";
import { spanEnd, spanLength, spanStart } from "../../vector/span";
import { Sink } from "../operator";
import { Keyed, MergeRules } from "./merge-rules";
import { pushPlainEntries } from "./plain-entries";

const NANOSECONDS: i64 = 1_000_000_000;
const NONE: usize = usize.MAX_VALUE;

const scratch = new ByteList();
const items = new ByteList();
const keptRows = newRowList();

/**
 * Turns one sorted input's records into entries, a piece at a time, and checks their order. The last entry is held
 * back, since lines with no time may yet be added to it; with a window, so are all that a late one could precede.
 */
export class SortedInput extends Sink {
  readonly entries: ByteList = new ByteList();
  /** How many bytes at the start of `entries` the merger was given. */
  readyBytes: usize = 0;
  /** Whether the only entry is lines above the first time, which they will join. */
  isUntimed: bool = false;
  hasText: bool = false;
  /** The address and the key of a record that is out of order. */
  refusedRecord: usize = 0;
  readonly refusedKey: ByteList = new ByteList();
  private lastOffset: usize = NONE;
  /** With a window: the greatest key so far, and the least that may still come. */
  private readonly latest: ByteList = new ByteList();
  private readonly floor: ByteList = new ByteList();
  private sortedBytes: usize = 0;
  /** Whether the filter has dropped the last timed line, and so drops the lines below it. */
  private isDropping: bool = false;
  private sawTime: bool = false;

  constructor(private readonly rules: MergeRules) {
    super();
  }

  reset(): void {
    this.entries.clear();
    this.latest.clear();
    this.floor.clear();
    this.readyBytes = this.sortedBytes = 0;
    this.lastOffset = NONE;
    this.refusedRecord = 0;
    this.isFull = this.isUntimed = this.hasText = this.isDropping = this.sawTime = false;
  }

  get first(): Entry | null {
    return this.lastOffset === NONE ? null : changetype<Entry>(this.entries.start);
  }

  get last(): Entry | null {
    return this.lastOffset === NONE ? null : changetype<Entry>(this.entries.start + this.lastOffset);
  }

  /** The key that a refused record should not have come after. */
  greatestKey(): ByteList {
    if (this.rules.windowNanoseconds === 0) copyKey(changetype<Entry>(this.last), this.latest);
    return this.latest;
  }

  /** Decides which entries the merger can have. */
  ready(isLast: bool): void {
    this.dropReady();
    const entries = this.entries;
    if (this.lastOffset === NONE) return;
    if (this.rules.windowNanoseconds === 0) this.readyBytes = isLast ? entries.length : this.lastOffset;
    // Sorting only when the entries have doubled keeps the cost of a wide window linear.
    else if (isLast || entries.length >= 2 * this.sortedBytes) this.sortWindow(isLast);
  }

  /** Forgets the entries that the merger has used up. */
  dropReady(): void {
    const entries = this.entries;
    const bytes = this.readyBytes;
    if (bytes === 0) return;
    memory.copy(entries.start, entries.start + bytes, entries.length - bytes);
    entries.end -= bytes;
    this.lastOffset = entries.length === 0 ? NONE : this.lastOffset - bytes;
    this.readyBytes = 0;
  }

  consume(batch: Batch): void {
    const rules = this.rules;
    const output = rules.output;
    const out = this.entries;
    const logFilter = rules.logFilter;
    if (logFilter) this.filterLog(batch, logFilter);
    rules.prepare(batch);
    const records = batch.recordSpans();
    const isPlain = output.isBareRecord(batch) && rules.windowNanoseconds === 0 && rules.spellings.length === 0;
    for (let row: u32 = 0, rowCount = batch.rowCount; row < rowCount; row++) {
      if (isPlain && this.lastOffset !== NONE && !this.isUntimed) row = this.takePlainRows(batch, row);
      if (row === rowCount) break;
      const record = records.at(row);
      const offset = out.length;
      out.end = out.reserve(ENTRY_HEADER_BYTES) + ENTRY_HEADER_BYTES;
      const keyed = rules.pushKey(out, batch, row, record);
      if (keyed !== Keyed.Yes) {
        out.end = out.start + offset;
        if (keyed === Keyed.Untimed) this.addUntimed(batch, row, record);
        continue;
      }
      const entry = changetype<Entry>(out.start + offset);
      entry.keyLength = entry.groupLength = <u32>(out.end - entry.key);
      if (!this.isInOrder(entry)) {
        copyKey(entry, this.refusedKey);
        this.refusedRecord = spanStart(record);
        this.isFull = true;
        return;
      }
      if (this.isUntimed) {
        memory.copy(changetype<Entry>(out.start).key, entry.key, TIME_KEY_BYTES);
        out.end = out.start + offset;
        this.isUntimed = false;
      } else this.lastOffset = offset;
      rules.pushSpellings(out, row);
      output.write(out, batch, row, record);
      this.endLast();
    }
  }

  /** Keeps or drops each record of a log whole, by its timed line. */
  private filterLog(batch: Batch, condition: Expression): void {
    const verdicts = condition.evaluate(batch);
    let count: u32 = 0;
    for (let row: u32 = 0; row < batch.rowCount; row++) {
      const record = batch.recordSpans().at(row);
      if (logTime.find(spanStart(record), spanEnd(record)) !== Parsed.Invalid) {
        this.isDropping = batch.rejectError(verdicts, row) || verdicts.at(row) !== 1;
        // The lines above the first time share its fate.
        if (this.isDropping && !this.sawTime) {
          this.reset();
          this.isDropping = true;
          count = 0;
        }
        this.sawTime = true;
      }
      setRowAt(keptRows, count, row);
      count += u32(!this.isDropping);
    }
    batch.keep(keptRows, count);
  }

  /** The loop above, for as long as records are in order and go out as they are. Returns the first row that is not so. */
  private takePlainRows(batch: Batch, firstRow: u32): u32 {
    const out = this.entries;
    const errorBytes = batch.errors.length;
    pushPlainEntries(out, batch, firstRow, this.rules);
    // The row that stopped it is read again.
    batch.errors.end = batch.errors.start + errorBytes;
    // A pass of its own, since loading a key that was just stored in pieces stalls the processor.
    const least = i32(this.rules.isStrict);
    let last = changetype<Entry>(this.last);
    let lastWords = inline.always(leadingWords(last.key));
    let row = firstRow;
    for (const end = out.end; last.end < end; row++) {
      const entry = changetype<Entry>(last.end);
      const key = entry.key;
      const keyLength = entry.keyLength;
      const words = inline.always(leadingWords(key));
      if (least > 0 || keyLength > 15 || !inline.always(risesFrom(lastWords, words))) {
        const lastKey = last.key;
        const lastLength = last.keyLength;
        if (inline.always(compareBytes(key, keyLength, lastKey, lastLength)) < least) break;
      }
      last = entry;
      lastWords = words;
    }
    this.lastOffset = changetype<usize>(last) - out.start;
    out.end = last.end;
    return row;
  }

  @inline private isInOrder(entry: Entry): bool {
    if (this.rules.windowNanoseconds !== 0) return this.isInWindow(entry);
    if (this.lastOffset === NONE || this.isUntimed) return true;
    const last = changetype<Entry>(this.entries.start + this.lastOffset);
    return entry.compareKey(last.key, last.keyLength) >= i32(this.rules.isStrict);
  }

  private isInWindow(entry: Entry): bool {
    const floor = this.floor;
    if (entry.compareKey(floor.start, floor.length) < 0) return false;
    if (entry.compareKey(this.latest.start, this.latest.length) <= 0) return true;
    copyKey(entry, this.latest);
    floor.clear();
    if (load<u8>(entry.key) === MISSING_TAG) floor.push<u8>(MISSING_TAG);
    else {
      const rest = <i64>readTimeKeyNanoseconds(entry.key) - (this.rules.windowNanoseconds % NANOSECONDS);
      const seconds = readTimeKeySeconds(entry.key) - this.rules.windowNanoseconds / NANOSECONDS - i64(rest < 0);
      pushTimeKey(floor, seconds, <u32>(rest < 0 ? rest + NANOSECONDS : rest));
    }
    return true;
  }

  private addUntimed(batch: Batch, row: u32, record: u64): void {
    const out = this.entries;
    if (spanLength(record) > 0) this.hasText = true;
    const isFirst = this.lastOffset === NONE;
    if (isFirst) {
      out.end = out.reserve(ENTRY_HEADER_BYTES) + ENTRY_HEADER_BYTES;
      pushTimeKey(out, i64.MAX_VALUE, 0);
      const entry = changetype<Entry>(out.start);
      entry.keyLength = entry.groupLength = <u32>TIME_KEY_BYTES;
      this.lastOffset = 0;
      this.isUntimed = true;
    }
    this.rules.output.write(out, batch, row, record, isFirst);
    this.endLast();
  }

  @inline private endLast(): void {
    changetype<Entry>(this.entries.start + this.lastOffset).size = <u32>(this.entries.length - this.lastOffset);
  }

  private sortWindow(isLast: bool): void {
    const entries = this.entries;
    const end = isLast ? entries.end : entries.start + this.lastOffset;
    items.clear();
    for (let at = entries.start; at < end; at = changetype<Entry>(at).end) {
      setItem(items.reserve(ITEM_BYTES), changetype<Entry>(at), 0);
      items.end += ITEM_BYTES;
    }
    const spare = items.reserve(items.length);
    sortItems(items.start, items.end, spare, 0, 0);
    scratch.clear();
    for (let item = items.start; item < items.end; item += ITEM_BYTES) {
      const entry = entryOf(item);
      scratch.pushBytes(changetype<usize>(entry), entry.size);
      if (isLast || compareBytes(entry.key, entry.keyLength, this.floor.start, this.floor.length) < 0)
        this.readyBytes = scratch.length;
    }
    memory.copy(entries.start, scratch.start, scratch.length);
    this.sortedBytes = entries.length - this.readyBytes;
  }
}

function copyKey(entry: Entry, out: ByteList): void {
  out.clear();
  out.pushBytes(entry.key, entry.keyLength);
}
