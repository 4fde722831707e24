import { checkOptions } from "../common/check-options.js";
import { parseSize } from "../common/units.js";
import { checkReadOptions, FORMAT_OPTIONS, type FormatOptions } from "../formats/options.js";
import { PieceScanner, TextCursor } from "../formats/text/cursor/cursor.js";
import { FileText, OpenFiles, StreamText } from "../formats/text/cursor/input-text.js";
import { TextDataset } from "../formats/text/dataset.js";
import type { TextInput } from "../formats/text/text-plan.js";
import { type Input, openSources, type Source } from "../io/input/source.js";
import { Storage } from "../kernel/abi.js";
import { column } from "../kernel/expression.js";
import { Kernel } from "../kernel/kernel.js";
import { Assembler, type Program } from "../kernel/program.js";
import { textOf } from "../query/ast.js";
import { type ColumnName, distinctNames, parseColumnName } from "../query/column-names.js";
import { splitList } from "../query/items.js";
import type { Schema } from "../query/schema.js";

const PARTS_PER_WORKER = 16;
const SMALLEST_PART_BYTES = 64 * 2 ** 10;
const LARGEST_PART_BYTES = 4 * 2 ** 20;

export interface SplitFileOptions extends FormatOptions {
  /** The columns that records should have; by default, all. Fewer are faster. */
  columns?: string | readonly string[];
  /** About how many bytes a part holds. */
  size?: number | string;
}

/** Whole records of one input, for `readRecords`. */
export interface FilePart {
  /** Its `start`, `end` and `firstLine` are the part's. */
  input: TextInput;
  program: Program;
  /** The name of each column in a record; undefined for whole JSON records. */
  names: string[] | undefined;
  /** The text itself, when the input is not a file that a worker can read a range of. */
  bytes: Uint8Array | undefined;
}

/** Splits files or streams at the ends of records, which it finds exactly, by scanning ahead of the workers. */
export function splitFile(
  inputs: Input | readonly Input[],
  options: SplitFileOptions = {},
): (concurrency: number) => AsyncIterable<FilePart> {
  checkOptions(options, ["columns", "size", ...FORMAT_OPTIONS]);
  const settings = checkReadOptions(options);
  const size = options.size === undefined ? undefined : parseSize(options.size, "size");
  const chosen =
    options.columns === undefined
      ? undefined
      : splitList(options.columns, "columns").map((spot) => parseColumnName(textOf(spot)));
  return async function* (concurrency) {
    const sources = await openSources(inputs, settings.encoding);
    try {
      const dataset = await TextDataset.open(sources, settings, {
        hints: chosen?.map((name) => ({ ...name, isCertain: true })) ?? [],
      });
      const named = namesByKey(dataset.schema, chosen);
      const columns = [...named.keys()].map((key) => column(Storage.Raw, key));
      const scan = await dataset.scan({ columns, numbers: new Set(), times: new Set(), readsComputedNumbers: false });
      const assembler = new Assembler();
      scan.declare(assembler);
      const program = assembler.toProgram("UTC", scan.columnNames);
      const names = dataset.schema.isJson && !chosen ? undefined : distinctNames([...named.values()]);
      const even = Math.ceil(scan.bytes / (concurrency * PARTS_PER_WORKER));
      const partBytes = size ?? Math.min(Math.max(even, SMALLEST_PART_BYTES), LARGEST_PART_BYTES);
      for (const input of scan.text.inputs) {
        for await (const part of cutInput(sources[input.number], input, partBytes)) yield { ...part, program, names };
      }
      for (const source of sources) source.checkLastLine();
    } finally {
      for (const source of sources) source.close();
    }
  };
}

function namesByKey(schema: Schema, chosen: ColumnName[] | undefined): Map<string, string> {
  if (!chosen) return new Map(schema.isJson ? [] : schema.all(false).map(({ key, name }) => [key, name]));
  const names = new Map<string, string>();
  for (const name of chosen) {
    const found = schema.find(name) ?? schema.assume(name);
    if (!found) throw schema.unknown(name);
    if (!names.has(found.key)) names.set(found.key, name.text);
  }
  return names;
}

async function* cutInput(
  source: Source,
  input: TextInput,
  partBytes: number,
): AsyncGenerator<Pick<FilePart, "input" | "bytes">> {
  const kernel = new Kernel();
  const scanner = new PieceScanner(kernel);
  const files = new OpenFiles(new Map());
  const text =
    input.path === undefined ? new StreamText(source, input) : new FileText(files, input, input.start, input.end);
  const cursor = new TextCursor({ ...input, fields: [] }, text, input.firstLine, partBytes);
  try {
    while (!cursor.hasEnded) {
      await cursor.gather();
      const piece = cursor.read(scanner);
      const length = piece.end - piece.start;
      const range = { start: text.offset, end: Math.min(text.offset + length, input.end), firstLine: cursor.line };
      const bytes = input.path === undefined ? new Uint8Array(kernel.view(piece.start, length)) : undefined;
      source.hasUnendedLine ||= piece.hasUnendedLine;
      if (length > 0) yield { input: { ...input, ...range, headerBytes: undefined }, bytes };
      cursor.advance(piece);
    }
  } finally {
    if (text instanceof StreamText) text.close();
    kernel.release();
    files.close();
  }
}
