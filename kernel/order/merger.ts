import { ByteList } from "../memory/byte-list";
import { compareBytes, copyBytes, equalBytes, headMask, lesserOf } from "../memory/bytes";
import { Cursor } from "./cursor";
import { ENTRY_HEADER_BYTES, Entry } from "./entry";
import { sharedLength } from "./keys";

const ENDED_WORD: u64 = u64.MAX_VALUE;

/**
 * A loser tree over runs. A node is 16 bytes: eight bytes of the loser's key, which settle most matches without a
 * look at the entries, and its cursor. Ties go to the earlier input.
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
  private winner: Cursor | null = null;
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
    const winner = changetype<Cursor>(this.winner);
    return winner.isDrained ? winner.input : -1;
  }

  private cursorOf(input: u32): Cursor {
    while (<u32>this.cursors.length <= input) this.cursors.push(new Cursor(this.cursors.length, this.readBytes));
    return this.cursors[input];
  }

  private start(inputCount: u32): void {
    this.inputCount = inputCount;
    this.started = false;
    this.nodes.reserve(inputCount << 4);
    this.winner = inputCount === 0 ? null : this.build(1);
    // A lone input plays no match, which is where the range's end is checked.
    if (inputCount === 1) this.wordOf(this.cursors[0]);
  }

  /** The entry is valid until the next call. */
  next(): Entry | null {
    let winner = this.winner;
    if (!winner || !winner.entry) return null;
    if (this.started) {
      winner.advance();
      winner = this.replay(this.nodes.start, this.inputCount, winner, this.wordOf(winner));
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
    const inputCount = this.inputCount;
    const depth = this.depth;
    const highWord = this.highWord;
    const high = this.high.length > 0 ? this.high.start : 0;
    let at = out.reserve(fullBytes);
    const full = out.start + fullBytes;
    let winner = changetype<Cursor>(this.winner);
    let count: u32 = 0;
    for (; at < full; count++) {
      const next = winner.next;
      const entry = changetype<Entry>(next);
      const left = winner.end - next;
      if (left < ENTRY_HEADER_BYTES || left < entry.size) break;
      const words = inline.always(wordsOf(entry, depth));
      const word = <u64>i64x2.extract_lane(words, 0);
      if (high && (word >= highWord || !inline.always(equalBytes(next + ENTRY_HEADER_BYTES, high, depth)))) break;
      winner.next = entry.end;
      winner.entry = entry;
      winner.secondWord = i64x2.extract_lane(words, 1);
      winner = this.replay(nodes, inputCount, winner, word);

      const given = changetype<Entry>(winner.entry);
      const payload = given.payload;
      const length = given.end - payload;
      if (at + length > full) {
        out.end = at;
        out.pushBytes(payload, length);
        this.winner = winner;
        return count + 1;
      }
      inline.always(copyBytes(at, payload, length));
      at += length;
    }
    out.end = at;
    this.winner = winner;
    return count;
  }

  /** Plays the matches below a node, and returns their winner. */
  private build(node: u32): Cursor {
    if (node >= this.inputCount) return this.cursors[node - this.inputCount];
    const left = this.build(node << 1);
    const right = this.build((node << 1) + 1);
    const leftWord = this.wordOf(left);
    const rightWord = this.wordOf(right);
    const leftWins = leftWord === rightWord ? this.precedes(left, right) : leftWord < rightWord;
    store<u64>(this.nodes.start + (node << 4), leftWins ? rightWord : leftWord);
    store<Cursor>(this.nodes.start + (node << 4), leftWins ? right : left, 8);
    return leftWins ? left : right;
  }

  /** Plays a cursor's new entry up to the root, and returns the winner. */
  @inline private replay(nodes: usize, inputCount: u32, cursor: Cursor, word: u64): Cursor {
    let winner = <u64>changetype<usize>(cursor);
    for (let node = (cursor.input + inputCount) >> 1; node > 0; node >>= 1) {
      const at = nodes + (node << 4);
      const rivalWord = load<u64>(at);
      const rival = <u64>load<usize>(at, 8);
      // A mask rather than a branch, which would be mispredicted half of the time.
      let swap = -(<u64>(rivalWord < word));
      if (rivalWord === word)
        swap = -(<u64>this.precedes(changetype<Cursor>(<usize>rival), changetype<Cursor>(<usize>winner)));
      const wordChange = (rivalWord ^ word) & swap;
      const cursorChange = (rival ^ winner) & swap;
      store<u64>(at, rivalWord ^ wordChange);
      store<u32>(at, rival ^ cursorChange, 8);
      word ^= wordChange;
      winner ^= cursorChange;
    }
    return changetype<Cursor>(<usize>winner);
  }

  /** Also ends an input that has left the range. */
  private wordOf(cursor: Cursor): u64 {
    const entry = cursor.entry;
    const high = this.high;
    if (entry) {
      const words = wordsOf(entry, this.depth);
      const word = <u64>i64x2.extract_lane(words, 0);
      cursor.secondWord = i64x2.extract_lane(words, 1);
      if (high.length === 0 || (word < this.highWord && equalBytes(entry.key, high.start, this.depth))) return word;
      if (entry.compareKey(high.start, high.length) < 0) return word;
    }
    cursor.entry = null;
    cursor.secondWord = ENDED_WORD;
    return ENDED_WORD;
  }

  /** For cursors whose first words are equal. */
  @inline private precedes(one: Cursor, other: Cursor): bool {
    const word = one.secondWord;
    const otherWord = other.secondWord;
    return word === otherWord ? this.precedesInFull(one, other) : word < otherWord;
  }

  private precedesInFull(one: Cursor, other: Cursor): bool {
    const a = one.entry;
    const b = other.entry;
    if (!a || !b) return a !== null;
    const same = lesserOf(this.depth + 16, lesserOf(a.keyLength, b.keyLength));
    const order = compareBytes(a.key + same, a.keyLength - same, b.key + same, b.keyLength - same);
    return order === 0 ? one.input < other.input : order < 0;
  }
}

/** Sixteen bytes of a key as two integers that order as they do, with zeros past the key's end. */
function wordsOf(entry: Entry, depth: u32): v128 {
  const keyLength = entry.keyLength;
  const start = lesserOf(depth, keyLength);
  const bytes = v128.and(v128.load(entry.key + start), headMask(lesserOf(keyLength - start, 16)));
  return i8x16.shuffle(bytes, bytes, 7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
}
