import { transcode } from "node:buffer";
import { invalidOption } from "../../common/errors.js";
import { ioError } from "../../common/io-error.js";
import { LF } from "../dialect.js";
import { InputFile } from "../input/input-file.js";
import { complaintOf, failureError, takeProblems } from "../read/problems.js";
import { RecordKernel } from "../read/record-kernel.js";
import { parseRows } from "../row-format.js";
import type { FilePart } from "./split-file.js";

/** Small enough that a batch's objects die young. */
const BATCH_BYTES = 64 * 2 ** 10;

/** Gives a part's records in batches: objects of text by column name, or whole JSON records, parsed. */
export function* readRecords<Row = Record<string, string>>(part: FilePart): Generator<Row[]> {
  if (!part?.input) throw invalidOption("readRecords takes a part that splitFile made, not a path or a stream");
  const { input, columns, names } = part;
  const kernel = new RecordKernel({ columns, timezone: "UTC" });
  const { call } = kernel;
  try {
    kernel.useInput(input);
    const [text, lengths] = [call.newByteList(BATCH_BYTES), call.newByteList(BATCH_BYTES)];
    const scanner = call.newScanner();
    const start = call.listStart(call.newByteList(input.end - input.start + 1));
    let end = start + input.end - input.start;
    load(part, kernel.view(start, end - start));
    if (kernel.bytes[end - 1] !== LF) kernel.bytes[end++] = LF;

    for (let [at, wanted] = [start, BATCH_BYTES]; at < end; ) {
      const next = call.scan(scanner, at, Math.min(at + wanted, end));
      if (next === at && at + wanted >= end)
        throw ioError("read", input.name, new Error("it changed while it was being read"));
      wanted = next === at ? wanted * 2 : BATCH_BYTES;
      at = next;
      call.beginRecords(scanner, 0, 0);
      if (names) call.copyCells(text, lengths);
      else call.copyRecords(text);
      const [problem] = takeProblems(kernel);
      if (problem) {
        const line = input.firstLine + call.countLines(start, problem.recordStart);
        throw failureError({ ...complaintOf(problem, kernel, columns, input.dialect), line }, input.name);
      }
      const rows = names
        ? toRecords<Row>(names, kernel.take(text), kernel.take(lengths))
        : parseRows<Row>(kernel.take(text));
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

function load({ input, bytes }: FilePart, target: Buffer): void {
  if (bytes) target.set(bytes);
  else InputFile.use(input, (file) => file.read(target, input.start));
}
