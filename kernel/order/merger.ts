import { ByteList } from "../memory/byte-list";
import { compareBytes, copyRecord, equalBytes, lesserOf } from "../memory/bytes";
import { Cursor, QUEUE_END, QUEUE_LENGTH } from "./cursor";
import { ENTRY_HEADER_BYTES, Entry } from "./entry";
import { GREATEST_WORD, PREFIX_BYTES, withInput, wordsOf } from "./key-prefix";
import { sharedLength } from "./keys";

/** A loser tree over runs, whose nodes are prefixes. Ties go to the earlier input. */
export class Merger {
  private readonly cursors: Cursor[] = [];
  private readonly nodes: ByteList = new ByteList();
  /** The range of keys to give, from `low` up to but not including `high`. An empty `high` is no bound. */
  readonly low: ByteList = new ByteList();
  readonly high: ByteList = new ByteList();
  private inputCount: u32 = 0;
  private inputMask: i64 = 0;
  /** How many bytes all keys in the range share. */
  private depth: u32 = 0;
  private highWord: i64 = 0;
  private winner: Cursor | null = null;
  private started: bool = false;

  constructor(private readonly readBytes: usize) {}

  /** Set `low` and `high` first. Inputs may start before the range and end after it. */
  open(inputCount: u32): void {
    const low = this.low;
    const high = this.high;
    const depth = sharedLength(low.start, high.start, <u32>min(low.length, high.length));
    this.depth = depth;
    this.highWord = i64x2.extract_lane(wordsOf(high.start, <u32>high.length, depth), 0);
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
    const winner = changetype<Cursor>(this.winner);
    return winner.isDrained ? winner.input : -1;
  }

  private cursorOf(input: u32): Cursor {
    while (<u32>this.cursors.length <= input) this.cursors.push(new Cursor(this.cursors.length, this.readBytes));
    return this.cursors[input];
  }

  private start(inputCount: u32): void {
    this.inputCount = inputCount;
    this.inputMask = (1 << (32 - clz(max<u32>(inputCount, 2) - 1))) - 1;
    this.started = false;
    this.nodes.reserve(inputCount << 4);
    this.winner = inputCount === 0 ? null : this.holderOf(i64x2.extract_lane(this.build(1), 1));
  }

  /** The entry is valid until the next call. */
  next(): Entry | null {
    let winner = this.winner;
    if (!winner || !winner.entry) return null;
    if (this.started) {
      winner.advance();
      const prefix = this.prefixOf(winner);
      const node = (winner.input + this.inputCount) >> 1;
      winner = this.holderOf(this.replay(node, i64x2.extract_lane(prefix, 0), i64x2.extract_lane(prefix, 1)));
      this.winner = winner;
    }
    this.started = true;
    return winner.entry;
  }

  /**
   * Does what `next` and a copy of the payload would do, many times over, and returns how many. It stops once `out`
   * has `fullBytes`, and before anything unusual, such as the end of a buffer or of the range. Call `next` first.
   */
  copyOnward(out: ByteList, fullBytes: usize): u32 {
    const nodes = this.nodes.start;
    const cursors = this.cursors.dataStart;
    const inputCount = this.inputCount;
    const inputMask = this.inputMask;
    let at = out.reserve(fullBytes);
    const full = out.start + fullBytes;
    let winner = changetype<Cursor>(this.winner);
    let input = winner.input;
    let count: u32 = 0;
    for (; at < full; count++) {
      let prefix = winner.upcoming;
      if (load<i64>(prefix) === QUEUE_END) {
        prefix = this.queuePrefixes(winner);
        if (load<i64>(prefix) === QUEUE_END) break;
      }
      winner.upcoming = prefix + PREFIX_BYTES;
      const entry = changetype<Entry>(winner.next);
      winner.entry = entry;
      winner.next = entry.end;
      const node = (input + inputCount) >> 1;
      input = <i32>(
        (this.replayWith(nodes, inputMask, node, load<i64>(prefix), load<i64>(prefix, 8), false) & inputMask)
      );
      winner = load<Cursor>(cursors + (input << 2));

      const given = changetype<Entry>(winner.entry);
      const payload = given.payload;
      const length = given.end - payload;
      if (at + length > full) {
        out.end = at;
        out.pushBytes(payload, length);
        this.winner = winner;
        return count + 1;
      }
      inline.always(copyRecord(at, payload, length));
      at += length;
    }
    out.end = at;
    this.winner = winner;
    return count;
  }

  /**
   * Writes the prefixes of a cursor's next few entries that are plainly in the range, and returns where. A match could
   * otherwise start only after a chain of loads, and the processor cannot read ahead in many inputs at once.
   */
  private queuePrefixes(cursor: Cursor): usize {
    const depth = this.depth;
    const high = this.high.length > 0 ? this.high.start : 0;
    const highWord = this.highWord;
    const input = cursor.input;
    const inputMask = this.inputMask;
    const end = cursor.end;
    cursor.prefetch();
    let prefix = cursor.queue;
    const last = prefix + QUEUE_LENGTH * PREFIX_BYTES;
    for (let at = cursor.next; prefix < last && end - at >= ENTRY_HEADER_BYTES; prefix += PREFIX_BYTES) {
      const entry = changetype<Entry>(at);
      const key = entry.key;
      const keyLength = entry.keyLength;
      at = entry.end;
      if (at > end) break;
      const words = inline.always(wordsOf(key, keyLength, depth));
      if (high && (i64x2.extract_lane(words, 0) >= highWord || !inline.always(equalBytes(key, high, depth)))) break;
      v128.store(prefix, inline.always(withInput(words, input, inputMask)));
    }
    store<i64>(prefix, QUEUE_END);
    return cursor.queue;
  }

  /** Plays the matches below a node, and returns the prefix that wins. */
  private build(node: u32): v128 {
    if (node >= this.inputCount) return this.prefixOf(this.cursors[node - this.inputCount]);
    const left = this.build(node << 1);
    const right = this.build((node << 1) + 1);
    const leftWins = this.precedes(i64x2.extract_lane(left, 1), i64x2.extract_lane(right, 1));
    v128.store(this.nodes.start + (node << 4), leftWins ? right : left);
    return leftWins ? left : right;
  }

  /** Plays the words of a new prefix from a node up to the root, and returns the second word of the one that wins. */
  private replay(node: u32, first: i64, second: i64): i64 {
    return this.replayWith(this.nodes.start, this.inputMask, node, first, second, true);
  }

  /** A loop with a call in it keeps its values on the stack, so one that does not break ties hands over at the first. */
  @inline private replayWith(nodes: usize, inputMask: i64, node: u32, first: i64, second: i64, breaksTies: bool): i64 {
    for (; node > 0; node >>= 1) {
      const at = nodes + (node << 4);
      const rivalSecond = load<i64>(at, 8);
      const rivalFirst = load<i64>(at);
      const firstGap = rivalFirst - first;
      const secondGap = rivalSecond - second;
      // A mask rather than a branch, which would be mispredicted half of the time.
      let swap = (firstGap + (secondGap >> 63)) >> 63;
      if ((firstGap | ((rivalSecond ^ second) & ~inputMask)) === 0) {
        if (!breaksTies) break;
        swap = -(<i64>this.precedes(rivalSecond, second));
      }
      store<i64>(at, rivalSecond - (secondGap & swap), 8);
      store<i64>(at, rivalFirst - (firstGap & swap));
      first += firstGap & swap;
      second += secondGap & swap;
    }
    return breaksTies || node === 0 ? second : this.replay(node, first, second);
  }

  /** Also ends an input that has left the range. */
  private prefixOf(cursor: Cursor): v128 {
    const entry = cursor.entry;
    const high = this.high;
    if (entry) {
      const words = wordsOf(entry.key, entry.keyLength, this.depth);
      const isPlainlyBelow =
        i64x2.extract_lane(words, 0) < this.highWord && equalBytes(entry.key, high.start, this.depth);
      if (high.length === 0 || isPlainlyBelow || entry.compareKey(high.start, high.length) < 0)
        return withInput(words, cursor.input, this.inputMask);
    }
    cursor.entry = null;
    return withInput(i64x2.splat(GREATEST_WORD), cursor.input, this.inputMask);
  }

  @inline private holderOf(second: i64): Cursor {
    return this.cursors[<i32>(second & this.inputMask)];
  }

  /** Compares the entries themselves, given their prefixes' second words. */
  private precedes(second: i64, otherSecond: i64): bool {
    const one = this.holderOf(second);
    const other = this.holderOf(otherSecond);
    const a = one.entry;
    const b = other.entry;
    if (!a || !b) return a !== null;
    const same = lesserOf(this.depth, lesserOf(a.keyLength, b.keyLength));
    const order = compareBytes(a.key + same, a.keyLength - same, b.key + same, b.keyLength - same);
    return order === 0 ? one.input < other.input : order < 0;
  }
}
