import { DelimitedReader } from "./delimited-reader";
import { Syntax } from "./dialect";
import { JsonReader } from "./json-reader";
import { LinesReader } from "./lines-reader";
import { RecordReader } from "./record-reader";

const readers: RecordReader[] = [new DelimitedReader(), new JsonReader(), new LinesReader()];

export function readerFor(syntax: Syntax): RecordReader {
  return readers[syntax];
}
