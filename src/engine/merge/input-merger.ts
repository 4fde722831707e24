import { MillraceError } from "../../common/errors.js";
import { type Diagnosis, diagnose, findFatal, takeBadRecords } from "../../formats/bad-records/record-errors.js";
import { RejectWriter } from "../../formats/bad-records/rejects.js";
import { addSkipped, noneSkipped } from "../../formats/bad-records/skipped.js";
import type { ScanReport } from "../../formats/format.js";
import { type Piece, PieceScanner, type TextCursor } from "../../formats/text/cursor/cursor.js";
import type { Descriptors } from "../../formats/text/cursor/input-text.js";
import type { TextPlan } from "../../formats/text/text-plan.js";
import { checkNoStrayKey } from "../../formats/text/use-input.js";
import { Emitted, List, MAX_RECORD_BYTES, ORDINAL_OFFSET_BITS, RecordMode } from "../../kernel/abi.js";
import { takeEvidence } from "../../kernel/evidence.js";
import type { Address, Kernel } from "../../kernel/kernel.js";
import { ALL_KEYS, type KeyRange } from "../runs/key-range.js";

const QUOTED_CHARACTERS = 100;
/** Rejects are put in order by one number: their input, and a fraction for their offset. */
const OFFSET_SCALE = 2 ** -ORDINAL_OFFSET_BITS;
const LONGEST_LOG_RECORD_BYTES = 4 * MAX_RECORD_BYTES;
const OUT_OF_RANGE: Diagnosis = { code: "NOT_SORTED", text: "the key lies outside its range" };

export interface MergeSetup {
  plan: TextPlan;
  pieceBytes: number;
  /** The most that one input's window may hold; undefined with no window. */
  windowBytes: number | undefined;
  /** Whether the first key is a rising time, so that a window could mend a slight disorder. */
  isByTime: boolean;
  /** The rows from `offset` up to, but not including, `end` are wanted. */
  offset: number;
  end: number;
  descriptors: Descriptors;
  rejectsFolder: string | undefined;
}

export interface MergeReport extends ScanReport {
  /** With the rows before an offset. */
  rowCount: number;
  /** The line that each cursor reached. */
  lines: number[];
}

/** Merges sorted inputs, or ranges of them, on one thread, and checks their order as it goes. */
export class InputMerger {
  readonly #setup: MergeSetup;
  readonly #kernel: Kernel;
  readonly #scanner: PieceScanner;
  #skipped = noneSkipped();
  #unended: number[] = [];
  #rejects: RejectWriter | undefined;
  #range = ALL_KEYS;

  constructor(kernel: Kernel, setup: MergeSetup) {
    [this.#kernel, this.#setup, this.#scanner] = [kernel, setup, new PieceScanner(kernel)];
  }

  /** `add` is called after every piece, and its rows are valid until it returns or awaits. A key outside the range is an error. */
  async merge(
    cursors: TextCursor[],
    add: (rows: Uint8Array) => void | Promise<void>,
    range: KeyRange = ALL_KEYS,
  ): Promise<MergeReport> {
    const kernel = this.#kernel;
    const { rejectsFolder, offset, end } = this.#setup;
    const { low, high } = range;
    [this.#skipped, this.#unended, this.#range] = [noneSkipped(), [], range];
    this.#rejects = rejectsFolder === undefined ? undefined : new RejectWriter(rejectsFolder);
    let rejects: ScanReport["rejects"];
    try {
      for (let place = 0; place < cursors.length; place++) await this.#begin(cursors[place], place);
      let depth = 0;
      while (depth < low.length && low[depth] === high[depth]) depth++;
      kernel.call.openSortedInputs(cursors.length, depth);
      kernel.call.setQuota(offset, end);
      await this.#drain(cursors, add);
    } finally {
      rejects = this.#rejects?.close();
    }
    const [rowCount, lines] = [kernel.call.countedRows(), cursors.map(({ line }) => line)];
    return { rowCount, lines, skipped: this.#skipped, unended: this.#unended, rejects, evidence: takeEvidence(kernel) };
  }

  async #begin(cursor: TextCursor, place: number): Promise<void> {
    const kernel = this.#kernel;
    const { low } = this.#range;
    kernel.call.beginSortedInput(place);
    await this.#feed(cursor, place);
    if (low.length > 0 && kernel.call.startsBelow(place, ...kernel.put(low))) throw cursor.error(OUT_OF_RANGE);
  }

  /** Written into `merge`, this loop would make V8 spend 40 ms a thread optimising that. */
  async #drain(cursors: TextCursor[], add: (rows: Uint8Array) => void | Promise<void>): Promise<void> {
    for (let state = 0; state !== Emitted.Done; ) {
      state = this.#kernel.call.emit(true);
      await add(this.#kernel.take(List.Rows));
      if (state >= 0) await this.#feed(cursors[state], state);
    }
  }

  /** Reads on until the merger has more entries of this input, or the input ends. */
  async #feed(cursor: TextCursor, place: number): Promise<void> {
    while (!cursor.hasEnded) {
      if (cursor.text.gather) await cursor.gather();
      const piece = cursor.read(this.#scanner);
      this.#consume(cursor, place, piece);
      cursor.advance(piece);
      if (piece.isLast) this.#checkEnd(cursor, place, piece);
      if (this.#kernel.call.feedMerger(place, piece.isLast)) return;
      this.#checkHeld(cursor, place);
    }
  }

  #consume(cursor: TextCursor, place: number, piece: Piece): void {
    const kernel = this.#kernel;
    const { input, line, text } = cursor;
    const refused = kernel.call.consumeSorted(place, this.#scanner.scanner) >>> 0;
    const records = takeBadRecords(kernel);
    checkNoStrayKey(kernel, input);
    const linesTo = (record: Address): number => kernel.call.linesBetween(piece.start, record);
    const fatal = findFatal(records, this.#setup.plan.skipsBadRecords);
    if (fatal && !(refused && refused < fatal.start))
      throw cursor.error(diagnose(fatal, kernel, input.dialect), linesTo(fatal.start));
    if (refused) throw cursor.error(this.#disorder(cursor, place), linesTo(refused));
    if (records.length === 0) return;
    addSkipped(this.#skipped, records, kernel, input, { start: piece.start, line });
    this.#rejects?.add(input.number + text.offset * OFFSET_SCALE, input.number, records, kernel.bytes);
  }

  #checkEnd(cursor: TextCursor, place: number, piece: Piece): void {
    const kernel = this.#kernel;
    const { name: file, number } = cursor.input;
    const { high } = this.#range;
    if (piece.hasUnendedLine) this.#unended.push(number);
    if (kernel.call.lacksTime(place)) {
      const message = `${file} has no line with a time: give its pattern with --date-format`;
      throw new MillraceError("BAD_RECORD", message, { position: { file } });
    }
    if (high.length > 0 && !kernel.call.endsBelow(place, ...kernel.put(high))) throw cursor.error(OUT_OF_RANGE);
  }

  #checkHeld(cursor: TextCursor, place: number): void {
    const { windowBytes } = this.#setup;
    if (this.#kernel.call.heldBytes(place) <= (windowBytes ?? LONGEST_LOG_RECORD_BYTES)) return;
    const text = windowBytes
      ? "the window holds more than fits in memory: narrow --window, or raise --memory"
      : `over ${LONGEST_LOG_RECORD_BYTES / 2 ** 20} MiB of lines have no time: give its pattern with --date-format`;
    throw cursor.error({ code: "LIMIT_EXCEEDED", text });
  }

  #disorder({ input }: TextCursor, place: number): Diagnosis {
    const kernel = this.#kernel;
    const [key, earlier] = [true, false].map((isRefused) => {
      kernel.call.printDisorder(place, isRefused);
      const text = kernel.take(List.Answer).toString();
      return `"${text.length > QUOTED_CHARACTERS ? `${text.slice(0, QUOTED_CHARACTERS)}…` : text}"`;
    });
    const lateSeconds =
      this.#setup.isByTime && earlier !== '""' ? Math.max(Math.ceil(kernel.call.lateness(place)), 1) : 0;
    const advice = lateSeconds
      ? `if the file is only slightly out of order, give --window ${lateSeconds}s or more`
      : "sort it by the same keys first";
    const text = `out of order, as ${key} comes after ${earlier}`;
    return { code: "NOT_SORTED", text, advice: input.mode === RecordMode.None ? undefined : advice, suspects: "kind" };
  }
}
