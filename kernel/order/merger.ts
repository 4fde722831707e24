import { readRun } from "../host";
import { ByteList } from "../memory/byte-list";
import { compareBytes, equalBytes, lesserOf } from "../memory/bytes";
import { ENTRY_HEADER_BYTES, Entry } from "./entry";
import { sharedLength } from "./keys";

const ENDED_WORD: u64 = u64.MAX_VALUE;

/** One input's entries, read through a buffer; with no `readBytes`, they are handed to it by `point`. */
class Cursor {
  /** Null once the input has ended. */
  entry: Entry | null = null;
  private next: usize = 0;
  private end: usize = 0;
  private readonly buffer: ByteList;

  constructor(
    private readonly input: i32,
    private readonly readBytes: usize,
  ) {
    this.buffer = new ByteList(readBytes);
  }

  rewind(): void {
    this.buffer.clear();
    this.point(this.buffer.start, this.buffer.start);
  }

  point(start: usize, end: usize): void {
    this.next = start;
    this.end = end;
  }

  @inline get isDrained(): bool {
    return this.next === this.end;
  }

  @inline advance(): Entry | null {
    const left = this.end - this.next;
    const isBuffered = left >= ENTRY_HEADER_BYTES && left >= changetype<Entry>(this.next).size;
    const entry = isBuffered || this.refill() ? changetype<Entry>(this.next) : null;
    if (entry) this.next = entry.end;
    this.entry = entry;
    return entry;
  }

  private refill(): bool {
    if (this.readBytes === 0) return false;
    const buffer = this.buffer;
    const left = buffer.end - this.next;
    memory.copy(buffer.start, this.next, left);
    buffer.end = buffer.start + left;
    while (true) {
      const size = buffer.length < ENTRY_HEADER_BYTES ? ENTRY_HEADER_BYTES : changetype<Entry>(buffer.start).size;
      this.point(buffer.start, buffer.end);
      if (buffer.length >= size) break;
      const room = max(this.readBytes, size) - buffer.length;
      const bytes = readRun(this.input, buffer.reserve(room), room);
      if (bytes === 0) return false;
      buffer.end += bytes;
    }
    return true;
  }
}

/**
 * A loser tree over runs. A node is 16 bytes: eight bytes of the loser's key, which settle most matches without a
 * look at the entries, and its input. Ties go to the earlier input.
 */
export class Merger {
  private readonly cursors: Cursor[] = [];
  private readonly nodes: ByteList = new ByteList();
  /** The range of keys to give, from `low` up to but not including `high`. An empty `high` is no bound. */
  readonly low: ByteList = new ByteList();
  readonly high: ByteList = new ByteList();
  private inputCount: u32 = 0;
  /** How many bytes all keys in the range share. */
  private depth: u32 = 0;
  private highWord: u64 = 0;
  private winner: u32 = 0;
  private started: bool = false;

  constructor(private readonly readBytes: usize) {}

  /** Set `low` and `high` first. Inputs may start before the range and end after it. */
  open(inputCount: u32): void {
    const low = this.low;
    const high = this.high;
    const depth = sharedLength(low.start, high.start, <u32>min(low.length, high.length));
    this.depth = depth;
    this.highWord = high.length === 0 ? ENDED_WORD : 0;
    for (let index: u32 = 0; index < 8 && depth + index < high.length; index++) {
      this.highWord |= (<u64>load<u8>(high.start + depth + index)) << (56 - (index << 3));
    }
    for (let input: u32 = 0; input < inputCount; input++) {
      const cursor = this.cursorOf(input);
      cursor.rewind();
      let entry = cursor.advance();
      while (entry && entry.compareKey(low.start, low.length) < 0) entry = cursor.advance();
    }
    this.start(inputCount);
  }

  /** Gives an input its next entries; none ends it. They must stay in place until it is starved. */
  feed(input: u32, start: usize, end: usize): void {
    this.cursorOf(input).point(start, end);
  }

  /** Like `open`, for inputs that have each been fed, and whose keys all share `depth` bytes. */
  openFed(inputCount: u32, depth: u32): void {
    this.depth = depth;
    for (let input: u32 = 0; input < inputCount; input++) this.cursors[input].advance();
    this.start(inputCount);
  }

  /** The input of the entry last given, if it must be fed before `next`; else -1. */
  @inline get starvedInput(): i32 {
    return this.cursors[this.winner].isDrained ? this.winner : -1;
  }

  private cursorOf(input: u32): Cursor {
    while (<u32>this.cursors.length <= input) this.cursors.push(new Cursor(this.cursors.length, this.readBytes));
    return this.cursors[input];
  }

  private start(inputCount: u32): void {
    this.inputCount = inputCount;
    this.started = false;
    this.nodes.reserve(inputCount << 4);
    if (inputCount === 0) return;
    this.winner = this.build(1);
    // A lone input plays no match, which is where the range's end is checked.
    this.wordOf(this.winner);
  }

  /** The entry is valid until the next call. */
  next(): Entry | null {
    if (this.inputCount === 0) return null;
    if (this.started) this.replay();
    this.started = true;
    return this.cursors[this.winner].entry;
  }

  /** Plays the matches below a node, and returns their winner. */
  private build(node: u32): u32 {
    if (node >= this.inputCount) return node - this.inputCount;
    const left = this.build(node << 1);
    const right = this.build((node << 1) + 1);
    const leftWord = this.wordOf(left);
    const rightWord = this.wordOf(right);
    const leftWins = leftWord === rightWord ? this.precedes(left, right) : leftWord < rightWord;
    store<u64>(this.nodes.start + (node << 4), leftWins ? rightWord : leftWord);
    store<u32>(this.nodes.start + (node << 4), leftWins ? right : left, 8);
    return leftWins ? left : right;
  }

  @inline private replay(): void {
    let winner = this.winner;
    const cursor = this.cursors[winner];
    if (!cursor.entry) return;
    cursor.advance();
    let word = this.wordOf(winner);
    const nodes = this.nodes.start;
    for (let node = (winner + this.inputCount) >> 1; node > 0; node >>= 1) {
      const at = nodes + (node << 4);
      const rivalWord = load<u64>(at);
      const rival = load<u32>(at, 8);
      // A mask rather than a branch, which would be mispredicted half of the time.
      let swap = -(<u64>(rivalWord < word));
      if (rivalWord === word) swap = -(<u64>this.precedes(rival, winner));
      const wordChange = (rivalWord ^ word) & swap;
      const inputChange = (rival ^ winner) & <u32>swap;
      store<u64>(at, rivalWord ^ wordChange);
      store<u32>(at, rival ^ inputChange, 8);
      word ^= wordChange;
      winner ^= inputChange;
    }
    this.winner = winner;
  }

  /** Also ends an input that has left the range. */
  @inline private wordOf(input: u32): u64 {
    const cursor = this.cursors[input];
    const entry = cursor.entry;
    if (!entry) return ENDED_WORD;
    const word = entry.wordAt(this.depth);
    const high = this.high;
    if (high.length === 0) return word;
    if (word < this.highWord && equalBytes(entry.key, high.start, this.depth)) return word;
    if (entry.compareKey(high.start, high.length) < 0) return word;
    cursor.entry = null;
    return ENDED_WORD;
  }

  private precedes(one: u32, other: u32): bool {
    const a = this.cursors[one].entry;
    const b = this.cursors[other].entry;
    if (!a || !b) return a !== null;
    // Their words were equal.
    const same = lesserOf(this.depth + 8, lesserOf(a.keyLength, b.keyLength));
    const order = compareBytes(a.key + same, a.keyLength - same, b.key + same, b.keyLength - same);
    return order === 0 ? one < other : order < 0;
  }
}
