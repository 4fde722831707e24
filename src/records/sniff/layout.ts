import { MillraceError } from "../../common/errors.js";
import type { ColumnName } from "../columns.js";
import { type Dialect, PLAIN_LINES } from "../dialect.js";
import type { Source } from "../input/source.js";
import { monthOf } from "../kernel/calendar.js";
import { MAX_COLUMNS, MAX_RECORD_BYTES } from "../limits.js";
import type { ReadSettings } from "../options.js";
import { findDelimiter, isBlankRow } from "./delimiter.js";
import { countRowsAbove, lookOf, measureRows } from "./header.js";
import { type JsonSample, sampleJson } from "./json-sample.js";
import type { HeadRow, Probe } from "./probe.js";
import { findFormat } from "./syntax.js";

const HEAD_BYTES = 64 * 1024;
const SAMPLE_ROWS = 256;
const LF = Buffer.from("\n");

/** What an input's head shows. */
export interface Layout {
  dialect: Dialect;
  /** Where the first record starts in the text, and on which line. */
  start: number;
  firstLine: number;
  /** The length of the text, if the head held all of it. */
  textBytes: number | undefined;
  /** The header's names, or the paths in the first JSON records. */
  names: string[] | undefined;
  /** The header as it is written, with its line end. */
  headerBytes: Uint8Array | undefined;
  /** The first records' fields; for plain text, the whole line comes last. */
  rows: string[][];
  json?: JsonSample;
  /** Whether it has neither a header nor a record. */
  isEmpty: boolean;
}

export interface LayoutRequest {
  probe: Probe;
  settings: ReadSettings;
  columns: ColumnName[];
  /** An earlier input of the same job, which settles what this one's head leaves open. */
  model: Layout | undefined;
}

export async function findLayout(source: Source, request: LayoutRequest): Promise<Layout> {
  for (let length = HEAD_BYTES; ; length *= 8) {
    const read = await source.head(length);
    const isWhole = read.length < length;
    const head = isWhole && read.length > 0 && read.at(-1) !== LF[0] ? Buffer.concat([read, LF]) : read;
    const layout = new HeadReader(source, head, request, isWhole || length > MAX_RECORD_BYTES).read();
    if (layout)
      return { ...layout, start: Math.min(layout.start, read.length), textBytes: isWhole ? read.length : undefined };
  }
}

type Findings = Omit<Layout, "textBytes">;

/** Its methods return undefined when they need a longer head, unless this one `isFinal`. */
class HeadReader {
  readonly #source: Source;
  readonly #head: Buffer;
  readonly #request: LayoutRequest;
  readonly #isFinal: boolean;
  readonly #lines: Dialect;
  #start: number;

  constructor(source: Source, head: Buffer, request: LayoutRequest, isFinal: boolean) {
    const { comment, decimal, datePattern } = request.settings;
    [this.#source, this.#head, this.#request, this.#isFinal] = [source, head, request, isFinal];
    this.#start = head.toString("utf8", 0, 3) === "\ufeff" ? 3 : 0;
    // A month to spare, for a log written in a zone that is ahead.
    const latestMonth = monthOf(source.stats?.mtime ?? new Date()) + 1;
    const bareCrEndsLine = !head.subarray(0, -1).includes(LF);
    this.#lines = { ...PLAIN_LINES, bareCrEndsLine, comment, decimalMark: decimal, datePattern, latestMonth };
  }

  read(): Findings | undefined {
    const { probe, settings } = this.#request;
    if (settings.skip > 0) {
      const skipped = probe.split(this.#head, this.#start, this.#lines, settings.skip);
      if (skipped.length < settings.skip && !this.#isFinal) return undefined;
      this.#start = skipped.at(-1)?.end ?? this.#start;
    }
    const opening = this.#head.toString("utf8", this.#start, this.#start + 4096);
    const given = settings.inputFormat ?? (settings.delimiter === undefined ? undefined : "csv");
    const format = findFormat(this.#source.name, opening, given);
    if (format === "jsonl" || format === "lines") return this.#readLines(format);

    const [sepLine, sep] = /^"?sep=([\t ,;|:^~])"?[,;\t]*(?:\r\n|\r|\n)/i.exec(opening) ?? [""];
    this.#start += sepLine.length;
    const base: Dialect = {
      ...this.#lines,
      syntax: "delimited",
      quoting: settings.quoting ?? true,
      bareCrEndsLine: true,
    };
    const isTsv = format === "tsv" && (given === "tsv" || opening.includes("\t"));
    const delimiter =
      settings.delimiter ??
      sep ??
      (isTsv ? "\t" : findDelimiter(probe, this.#head, this.#start, base, this.#names(Infinity)));
    if (delimiter !== undefined) return this.#readTable({ ...base, delimiter });
    return this.#readOneColumn(base, format !== undefined);
  }

  /** A number past the last column can only be a name, such as a year. */
  #names(width: number): string[] {
    return this.#request.columns.filter(({ number }) => number === undefined || number > width).map(({ text }) => text);
  }

  #readOneColumn(base: Dialect, isDelimited: boolean): Findings | undefined {
    const { probe, settings, model } = this.#request;
    const rows = probe.split(this.#head, this.#start, { ...base, delimiter: "\t" }, SAMPLE_ROWS);
    const hasHeader = settings.header || this.#names(Infinity).length > 0 || model?.names !== undefined;
    if (!isDelimited && !hasHeader && lookOf(probe, rows, 0) !== "header") return this.#readLines("lines");
    const withCommas = rows.filter(({ cells }) => cells[0].includes(","));
    const hasDecimalCommas = withCommas.length > 0 && withCommas.every(({ cells }) => probe.isNumber(cells[0]));
    return this.#readTable({ ...base, delimiter: hasDecimalCommas ? ";" : "," });
  }

  #readLines(syntax: "jsonl" | "lines"): Findings | undefined {
    const { settings } = this.#request;
    const dialect: Dialect = { ...this.#lines, syntax };
    const rows = this.#records({ ...dialect, syntax: "lines" });
    if (rows.length === 0 && !this.#isFinal) return undefined;
    const header = syntax === "lines" && settings.header ? rows.shift() : undefined;
    const lines = rows.map(({ cells }) => cells[0]);
    const findings = this.#findings(dialect, header, header?.end ?? this.#start);
    if (syntax === "jsonl") {
      const json = sampleJson(lines);
      return { ...findings, json, names: json.names, rows: [] };
    }
    const words = (line: string): string[] => line.split(/[ \t]+/).filter(Boolean);
    return { ...findings, names: header && words(header.cells[0]), rows: lines.map((line) => [...words(line), line]) };
  }

  #readTable(dialect: Dialect): Findings | undefined {
    const { probe, settings } = this.#request;
    const all = this.#records(dialect).filter((row) => !isBlankRow(row));
    if (all.length < 2 && !this.#isFinal) return undefined;
    if (all.some(({ cells }) => cells.length > MAX_COLUMNS)) {
      throw this.#error("LIMIT_EXCEEDED", `has more than ${MAX_COLUMNS} columns`);
    }
    const names = this.#names(Math.max(0, ...all.map(({ cells }) => cells.length)));
    const { count, titleCount } = countRowsAbove(probe, all, this.#head, names, settings.header);
    const rows = all.slice(count);
    if (rows.length < 2 && !this.#isFinal) return undefined;
    if (titleCount > 0) {
      const message = `${this.#source.name}: skipped ${titleCount} ${titleCount === 1 ? "line" : "lines"} above the header`;
      settings.onNotice?.({ kind: "skipped-title", count: titleCount, message });
    }
    // A faulty first row is left to the kernel, which reports it.
    const header = rows.length > 0 && !rows[0].isFaulty && this.#hasHeader(rows, names) ? rows[0] : undefined;
    const start = header?.end ?? rows[0]?.start ?? all.at(-1)?.end ?? this.#start;
    const measured = { ...dialect, ...measureRows(rows, header !== undefined) };
    return {
      ...this.#findings(measured, header, start),
      names: header?.cells.slice(0, measured.fieldCount),
      rows: rows.slice(header ? 1 : 0).map(({ cells }) => cells),
      isEmpty: rows.length === 0 || rows[0].isFaulty,
    };
  }

  #hasHeader(rows: HeadRow[], names: string[]): boolean {
    const { probe, settings, columns, model } = this.#request;
    if (settings.header !== undefined) return settings.header;
    if (names.length > 0) return true;
    const look = lookOf(probe, rows, 0);
    if (look !== "unclear") return look === "header";
    if (model) return model.names !== undefined;
    if (columns.length === 0) return true;
    throw this.#error("AMBIGUOUS_INPUT", "may or may not start with a header: give --header or --no-header");
  }

  #records(dialect: Dialect): HeadRow[] {
    const comment = dialect.comment?.charCodeAt(0);
    return this.#request.probe
      .split(this.#head, this.#start, dialect, SAMPLE_ROWS)
      .filter((row) => this.#head[row.start] !== comment);
  }

  #findings(dialect: Dialect, header: HeadRow | undefined, start: number): Omit<Findings, "names" | "rows"> {
    return {
      dialect,
      start,
      firstLine: this.#request.probe.countLines(this.#head.subarray(0, start), dialect) + 1,
      headerBytes: header && Uint8Array.from(this.#head.subarray(header.start, header.end)),
      isEmpty: !header && start >= this.#head.length,
    };
  }

  #error(code: "LIMIT_EXCEEDED" | "AMBIGUOUS_INPUT", complaint: string): MillraceError {
    return new MillraceError(code, `${this.#source.name} ${complaint}`, { position: { file: this.#source.name } });
  }
}
