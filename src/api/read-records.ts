import { transcode } from "node:buffer";
import { invalidOption } from "../common/errors.js";
import { diagnose, takeBadRecords } from "../formats/bad-records/record-errors.js";
import { PieceScanner, TextCursor } from "../formats/text/cursor/cursor.js";
import { BufferText } from "../formats/text/cursor/input-text.js";
import { parseRows } from "../formats/text/row-format.js";
import { InputFile } from "../io/input/input-file.js";
import { List } from "../kernel/abi.js";
import { Kernel } from "../kernel/kernel.js";
import type { FilePart } from "./split-file.js";

/** Small enough that a batch's objects die young. */
const BATCH_BYTES = 64 * 2 ** 10;

/** Gives a part's records in batches: objects of text by column name, or whole JSON records, parsed. */
export function* readRecords<Row = Record<string, string>>(part: FilePart): Generator<Row[]> {
  if (!part?.input) throw invalidOption("readRecords takes a part that splitFile made, not a path or a stream");
  const { input, program, names } = part;
  const cursor = new TextCursor(input, new BufferText(bytesOf(part)), input.firstLine, BATCH_BYTES);
  const kernel = new Kernel(program);
  try {
    for (const scanner = new PieceScanner(kernel); !cursor.hasEnded; ) {
      const piece = cursor.read(scanner);
      kernel.call.copyScanned(scanner.scanner, names === undefined);
      const [bad] = takeBadRecords(kernel);
      if (bad)
        throw cursor.error(diagnose(bad, kernel, input.dialect), kernel.call.linesBetween(piece.start, bad.start));
      cursor.advance(piece);
      const text = kernel.take(List.Rows);
      const rows = names ? toRecords<Row>(names, text, kernel.take(List.Answer)) : parseRows<Row>(text);
      if (rows.length > 0) yield rows;
    }
  } finally {
    kernel.release();
  }
}

/** Slices one string, which is several times faster than parsing JSON or decoding each cell. */
function toRecords<Row>(names: string[], bytes: Buffer, lengthBytes: Buffer): Row[] {
  const text = transcode(bytes, "utf8", "utf16le").toString("utf16le");
  const lengths = new Uint32Array(lengthBytes.buffer, lengthBytes.byteOffset, lengthBytes.length / 4);
  const blank = Object.fromEntries(names.map((name) => [name, ""]));
  const records: Row[] = [];
  for (let cell = 0, start = 0; cell < lengths.length; ) {
    const record = { ...blank };
    for (let column = 0; column < names.length; column++) {
      const end = start + lengths[cell++];
      record[names[column]] = text.slice(start, end);
      start = end;
    }
    records.push(record as Row);
  }
  return records;
}

function bytesOf({ input, bytes }: FilePart): Uint8Array {
  if (bytes) return bytes;
  const loaded = Buffer.allocUnsafe(input.end - input.start);
  InputFile.use(input, (file) => file.read(loaded, input.start));
  return loaded;
}
