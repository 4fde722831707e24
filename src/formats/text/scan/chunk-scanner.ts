import { CR, LF } from "../../../common/bytes.js";
import { endsWholeLine, type Growth } from "../../../io/input/input-file.js";
import { MAX_RECORD_BYTES } from "../../../kernel/abi.js";
import type { Address, Kernel } from "../../../kernel/kernel.js";
import { type Diagnosis, RECORD_TOO_LONG, UNCLOSED_QUOTE } from "../../bad-records/record-errors.js";
import { roomFor } from "../record-room.js";
import type { ChunkQueue } from "./chunk-queue.js";

/** A longer unfinished record is scanned again only when it has doubled, so that its cost stays linear. */
const ALWAYS_SCANNED_BYTES = 4096;

export interface Chunk {
  sequence: number;
  /** Where it lies in its input's text. */
  offset: number;
  length: number;
  /** Set for an input's first chunk. */
  firstLine: number | undefined;
  isLast: boolean;
  /** For a file's last chunk. A record that the file's growth shows to be cut is left out. */
  growth: Growth;
}

/** A chunk that has been scanned as far as it can be before its turn. */
export interface PreparedChunk {
  chunk: Chunk;
  end: Address;
  bodyStart: Address;
  bodyEnd: Address;
  /** Whether its last line had no line end, and only the end of the input shows it to be whole. */
  hasUnendedLine: boolean;
}

/** Whole records that a scanner holds. */
export interface Stretch {
  scanner: Address;
  start: Address;
  offset: number;
  line: number;
}

export interface Scanned {
  stretches: Stretch[];
  /** A record after those that cannot be read; nothing after it can be either. */
  stuck?: Diagnosis & { line: number; offset: number };
}

/** Finds the records that end in a chunk. Most of the work is done before the chunk's turn, and checked in it. */
export class ChunkScanner {
  readonly #kernel: Kernel;
  readonly #queue: ChunkQueue;
  readonly #chunkStart: Address;
  readonly #chunkBytes: number;
  readonly #body: Address;
  readonly #boundary: Address;
  readonly #boundaryBuffer: Address;

  constructor(kernel: Kernel, queue: ChunkQueue, chunkBytes: number) {
    const { call } = kernel;
    [this.#kernel, this.#queue, this.#chunkBytes] = [kernel, queue, chunkBytes];
    this.#chunkStart = ((call.reserve(call.newBuffer(chunkBytes + 64), 0) + 63) & ~63) >>> 0;
    this.#body = call.newScanner();
    this.#boundary = call.newScanner();
    this.#boundaryBuffer = call.newBuffer(chunkBytes * 2);
  }

  /** Where to put the next chunk. */
  get buffer(): Buffer {
    return this.#kernel.view(this.#chunkStart, this.#chunkBytes);
  }

  prepare(chunk: Chunk): PreparedChunk {
    const kernel = this.#kernel;
    const { call } = kernel;
    const start = this.#chunkStart;
    let end = start + chunk.length;
    const lastByte = chunk.isLast && chunk.length > 0 ? kernel.bytes[end - 1] : LF;
    if (lastByte !== LF && endsWholeLine(lastByte, chunk.growth)) kernel.bytes[end++] = LF;
    const hasUnendedLine = lastByte !== LF && lastByte !== CR && chunk.growth === "none";
    // Suppose that the chunk's first line end also ends a record.
    const bodyStart = start + (kernel.view(start, end - start).indexOf(LF) + 1 || end - start);
    const bodyEnd = call.scan(this.#body, bodyStart, end);
    return { chunk, end, bodyStart, bodyEnd, hasUnendedLine };
  }

  /** Call it in the chunk's turn, which it passes on unless it is stuck. */
  finish({ chunk, end, bodyStart, bodyEnd }: PreparedChunk): Scanned {
    const kernel = this.#kernel;
    const { call } = kernel;
    const start = this.#chunkStart;
    const { handover, carry } = this.#queue.memory;
    if (chunk.firstLine !== undefined) handover.set([0, 0, chunk.firstLine]);
    const [carryLength, scannedLength, line] = handover;
    const total = carryLength + end - start;
    if (carryLength > ALWAYS_SCANNED_BYTES && total < Math.min(scannedLength * 2, MAX_RECORD_BYTES) && !chunk.isLast) {
      carry.set(kernel.view(start, end - start), carryLength);
      handover[0] = total;
      this.#queue.passTurn();
      return { stretches: [] };
    }

    const boundaryStart = call.reserve(this.#boundaryBuffer, roomFor(total));
    const boundaryLength = carryLength + bodyStart - start;
    kernel.bytes.set(carry.subarray(0, carryLength), boundaryStart);
    kernel.bytes.copyWithin(boundaryStart + carryLength, start, bodyStart);
    const stretches: Stretch[] = [
      { scanner: this.#boundary, start: boundaryStart, offset: chunk.offset - carryLength, line },
    ];
    let [restStart, restEnd] = [
      call.scan(this.#boundary, boundaryStart, boundaryStart + boundaryLength),
      boundaryStart + boundaryLength,
    ];
    let nextLine = line + call.scannedLines(this.#boundary);
    if (restStart === restEnd) {
      stretches.push({
        scanner: this.#body,
        start: bodyStart,
        offset: chunk.offset + bodyStart - start,
        line: nextLine,
      });
      [restStart, restEnd] = [bodyEnd, end];
      nextLine += call.scannedLines(this.#body);
    } else if (bodyStart < end) {
      // That line end was inside quotes.
      kernel.bytes.copyWithin(restEnd, bodyStart, end);
      [restStart, restEnd] = [call.scan(this.#boundary, boundaryStart, boundaryStart + total), boundaryStart + total];
      nextLine = line + call.scannedLines(this.#boundary);
    }

    const restLength = restEnd - restStart;
    const longRecord = total > MAX_RECORD_BYTES ? call.findRecordOver(this.#boundary, MAX_RECORD_BYTES) : 0;
    if (longRecord) {
      const stuck = {
        ...RECORD_TOO_LONG,
        line: line + call.linesBetween(boundaryStart, longRecord),
        offset: stretches[0].offset,
      };
      return { stretches: [], stuck };
    }
    const place = { line: nextLine, offset: chunk.offset + end - start - restLength };
    if (restLength > MAX_RECORD_BYTES + 1) return { stretches, stuck: { ...RECORD_TOO_LONG, ...place } };
    if (restLength > 0 && chunk.isLast && chunk.growth === "none")
      return { stretches, stuck: { ...UNCLOSED_QUOTE, ...place } };
    carry.set(kernel.view(restStart, restLength));
    handover.set([restLength, restLength, nextLine]);
    this.#queue.passTurn();
    return { stretches };
  }
}
