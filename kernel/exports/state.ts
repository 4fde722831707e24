import { DelimitedReader } from "../format/delimited-reader";
import { LinesReader } from "../format/lines-reader";
import { RecordReader } from "../format/record-reader";
import { Scanner } from "../format/scanner";
import { ByteList } from "../memory/byte-list";
import { Message } from "../memory/message";
import { Pipeline } from "../pipeline";

/** An instance of the kernel runs one pipeline. */
export const pipeline = new Pipeline();
export const answer = new ByteList();
export const message = new Message();

const readers: RecordReader[] = [new DelimitedReader(), pipeline.jsonReader, new LinesReader()];

/** The records that a scanner has found, in the dialect of the input being read. */
export function recordsOf(scanner: usize): RecordReader {
  const reader = readers[pipeline.batch.dialect.syntax];
  reader.begin(changetype<Scanner>(scanner));
  return reader;
}
