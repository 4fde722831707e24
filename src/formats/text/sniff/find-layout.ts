import { MillraceError } from "../../../common/errors.js";
import { MAX_COLUMNS } from "../../../common/limits.js";
import type { Source } from "../../../io/input/source.js";
import { MAX_RECORD_BYTES } from "../../../kernel/abi.js";
import { FAULTY_FIRST_ROW, failureError } from "../../bad-records/record-errors.js";
import { type Dialect, PLAIN_LINES } from "../dialect.js";
import { findTotalsRule, mayEndInTotals } from "../totals-row.js";
import { findAlikeLayout } from "./alike-layout.js";
import { countNames, findDelimiter, isBlankRow } from "./delimiter.js";
import { countRowsAbove, lookOf, measureRows } from "./header.js";
import { sampleJson } from "./json-sample.js";
import { type Layout, type LayoutRequest, latestMonthOf, SAMPLE_ROWS } from "./layout.js";
import { findPreamble } from "./preamble.js";
import type { SampleRow } from "./probe.js";
import { findFormat } from "./syntax.js";

const SAMPLE_BYTES = 64 * 1024;
const MOST_BLANK_ROWS = 2 ** 16;
const HASH = 0x23;
const LF = Buffer.from("\n");

export async function findLayout(source: Source, request: LayoutRequest): Promise<Layout> {
  for (let length = SAMPLE_BYTES; ; length = Math.max(length * 2, 8 * SAMPLE_BYTES)) {
    const read = await source.head(length);
    const isWhole = read.length < length;
    const sample = isWhole && read.length > 0 && read.at(-1) !== LF[0] ? Buffer.concat([read, LF]) : read;
    const readSample = (isFinal: boolean): Findings | undefined =>
      new SampleReader(source, sample, request, isFinal).read();
    const textBytes = isWhole ? read.length : undefined;
    const alike = await findAlikeLayout(source, read, request, () => readSample(true)?.rows ?? []);
    if (alike) return { ...alike, textBytes };
    const findings = readSample(isWhole || length > MAX_RECORD_BYTES);
    if (!findings) continue;
    const { rows, dialect } = findings;
    const start = Math.min(findings.start, read.length);
    const mayHaveTotals = dialect.syntax === "delimited" && (await mayEndInTotals(source, read, start, dialect));
    const lineCells = Number(dialect.syntax === "lines");
    return {
      ...findings,
      file: source.name,
      totals: mayHaveTotals ? findTotalsRule(source.name, findings, request.settings.totals) : undefined,
      start,
      textBytes,
      rows: () => rows,
      column: (field) => rows.map((row) => (field < row.length - lineCells ? row.at(field) : "") ?? ""),
    };
  }
}

type Findings = Omit<Layout, "file" | "textBytes" | "totals" | "rows" | "column"> & { rows: string[][] };

/** Its methods return undefined when they need a longer sample, unless this one `isFinal`. */
class SampleReader {
  readonly #source: Source;
  readonly #sample: Buffer;
  readonly #request: LayoutRequest;
  readonly #isFinal: boolean;
  readonly #lines: Dialect;
  #start: number;
  #remarkCount = 0;

  constructor(source: Source, sample: Buffer, request: LayoutRequest, isFinal: boolean) {
    const { comment, datePattern } = request.settings;
    [this.#source, this.#sample, this.#request, this.#isFinal] = [source, sample, request, isFinal];
    this.#start = sample.toString("utf8", 0, 3) === "\ufeff" ? 3 : 0;
    const latestMonth = latestMonthOf(source);
    const bareCrEndsLine = !sample.subarray(0, -1).includes(LF);
    this.#lines = { ...PLAIN_LINES, bareCrEndsLine, comment, datePattern, latestMonth };
  }

  read(): Findings | undefined {
    const { probe, settings, hints } = this.#request;
    if (settings.skip > 0) {
      const skipped = probe.split(this.#sample, this.#start, this.#lines, settings.skip);
      if (skipped.length < settings.skip && !this.#isFinal) return undefined;
      this.#start = skipped.at(-1)?.end ?? this.#start;
    }
    const opening = this.#sample.toString("utf8", this.#start, this.#start + 4096);
    const given = settings.inputFormat ?? (settings.delimiter === undefined ? undefined : "csv");
    const wantsWholeLines = hints.some(({ number }) => number === 0);
    const format = findFormat(this.#source.name, opening, given) ?? (wantsWholeLines ? "lines" : undefined);
    return format === "jsonl" || format === "lines" ? this.#readLines(format) : this.#readDelimited(format, opening);
  }

  #readDelimited(format: "csv" | "tsv" | undefined, opening: string): Findings | undefined {
    const { probe, settings } = this.#request;
    const top = this.#start;
    const [sepLine, sep] = /^"?sep=([\t ,;|:^~])"?[,;\t]*(?:\r\n|\r|\n)/i.exec(opening) ?? [""];
    const preamble = findPreamble(this.#sample, top + sepLine.length, settings.comment);
    [this.#start, this.#remarkCount] = [preamble.end, preamble.remarkCount];
    if (this.#start > this.#sample.length / 2 && !this.#isFinal) return undefined;
    const base: Dialect = {
      ...this.#lines,
      syntax: "delimited",
      quoting: settings.quoting ?? true,
      bareCrEndsLine: true,
    };
    const isTsv = format === "tsv" && (settings.inputFormat === "tsv" || this.#sample.includes("\t", this.#start));
    const delimiter =
      settings.delimiter ??
      sep ??
      (isTsv ? "\t" : findDelimiter(probe, this.#sample, this.#start, base, this.#names(Infinity)));
    if (delimiter !== undefined) return this.#readTable({ ...base, delimiter });
    return this.#readOneColumn(base, format !== undefined, top);
  }

  /** A number past the last column can only be a name, such as a year. */
  #names(width: number, onlyCertain = false): string[] {
    const hints = this.#request.hints.filter(({ isCertain }) => isCertain || !onlyCertain);
    return hints.filter(({ number }) => number === undefined || number > width).map(({ text }) => text);
  }

  #isNamedIn(row: SampleRow | undefined, width: number): boolean {
    return this.#names(width, true).length > 0 || (row !== undefined && countNames(row, this.#names(width)) > 0);
  }

  /** Text that nothing marks as a table is plain lines, from `top` on. */
  #readOneColumn(base: Dialect, isDelimited: boolean, top: number): Findings | undefined {
    const { probe, settings, model } = this.#request;
    const rows = probe.split(this.#sample, this.#start, { ...base, delimiter: "\t" }, SAMPLE_ROWS);
    const hasHeader = settings.header || this.#isNamedIn(rows[0], Infinity) || model?.names !== undefined;
    if (!isDelimited && !hasHeader && lookOf(probe, rows[0], rows.slice(1)) !== "header") {
      this.#start = top;
      return this.#readLines("lines");
    }
    const withCommas = rows.filter(({ cells }) => cells[0].includes(","));
    const hasDecimalCommas = withCommas.length > 0 && withCommas.every(({ cells }) => probe.isNumber(cells[0]));
    return this.#readTable({ ...base, delimiter: hasDecimalCommas ? ";" : "," });
  }

  #readLines(syntax: "jsonl" | "lines"): Findings | undefined {
    const { settings, model, readsValues } = this.#request;
    const dialect: Dialect = { ...this.#lines, syntax };
    const needsSample = !model || readsValues || syntax === "jsonl" || settings.comment !== undefined;
    const rows = this.#records({ ...dialect, syntax: "lines" }, needsSample ? SAMPLE_ROWS : 2);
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
    const all = this.#filledRecords(dialect);
    if (all.length < 2 && !this.#isFinal) return undefined;
    if (all.some(({ cells }) => cells.length > MAX_COLUMNS)) {
      throw this.#error("LIMIT_EXCEEDED", `has more than ${MAX_COLUMNS} columns`);
    }
    const width = all.reduce((most, { cells }) => Math.max(most, cells.length), 0);
    const names = this.#names(width);
    const isHashLine = ({ start }: SampleRow): boolean =>
      settings.comment === undefined && this.#sample[start] === HASH;
    const aboveCount = countRowsAbove(all, { probe, names, header: settings.header, isHashLine });
    const rows = all.slice(aboveCount);
    if (rows.length < 2 && !this.#isFinal) return undefined;
    if (rows[0]?.isFaulty && settings.header !== false) {
      throw failureError({ ...FAULTY_FIRST_ROW, line: this.#lineAt(rows[0].start, dialect) }, this.#source.name);
    }
    const header = rows.length > 0 && this.#hasHeader(rows, width) ? rows[0] : undefined;
    this.#tellOfSkipped(this.#remarkCount + aboveCount, header ? "the header" : "the first record");
    const start = header?.end ?? rows[0]?.start ?? all.at(-1)?.end ?? this.#start;
    const measured = { ...dialect, ...measureRows(rows, header !== undefined) };
    return {
      ...this.#findings(measured, header, start),
      names: header?.cells.slice(0, measured.fieldCount),
      rows: rows.slice(header ? 1 : 0).map(({ cells }) => cells),
      isEmpty: rows.length === 0,
    };
  }

  #tellOfSkipped(count: number, below: string): void {
    if (count === 0) return;
    const message = `${this.#source.name}: skipped ${count} ${count === 1 ? "line" : "lines"} above ${below}`;
    this.#request.settings.onNotice?.({ kind: "skipped-title", count, message });
  }

  #hasHeader(rows: SampleRow[], width: number): boolean {
    const { probe, settings, hints, model } = this.#request;
    if (settings.header !== undefined) return settings.header;
    if (this.#isNamedIn(rows[0], width)) return true;
    const look = lookOf(probe, rows[0], rows.slice(1));
    if (look !== "unclear") return look === "header";
    if (model) return model.names !== undefined;
    if (hints.every(({ number }) => number === undefined)) return true;
    throw this.#error("AMBIGUOUS_INPUT", "may or may not start with a header: give --header or --no-header");
  }

  /** Looks further when the sample is nearly all blank. */
  #filledRecords(dialect: Dialect): SampleRow[] {
    const filled = (mostRows: number): SampleRow[] =>
      this.#records(dialect, mostRows).filter((row) => !isBlankRow(row));
    const rows = filled(SAMPLE_ROWS);
    return rows.length >= 2 ? rows : filled(MOST_BLANK_ROWS).slice(0, SAMPLE_ROWS);
  }

  #records(dialect: Dialect, mostRows: number): SampleRow[] {
    const comment = dialect.comment?.charCodeAt(0);
    return this.#request.probe
      .split(this.#sample, this.#start, dialect, mostRows)
      .filter((row) => this.#sample[row.start] !== comment);
  }

  #findings(dialect: Dialect, header: SampleRow | undefined, start: number): Omit<Findings, "names" | "rows"> {
    return {
      dialect,
      start,
      firstLine: this.#lineAt(start, dialect),
      headerBytes: header && Uint8Array.from(this.#sample.subarray(header.start, header.end)),
      isEmpty: !header && start >= this.#sample.length,
    };
  }

  #lineAt(offset: number, dialect: Dialect): number {
    return this.#request.probe.countLines(this.#sample.subarray(0, offset), dialect) + 1;
  }

  #error(code: "LIMIT_EXCEEDED" | "AMBIGUOUS_INPUT", text: string): MillraceError {
    return new MillraceError(code, `${this.#source.name} ${text}`, { position: { file: this.#source.name } });
  }
}
