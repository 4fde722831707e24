import { CellKind, JsonValues, Parsed, RowSyntax, Storage, Syntax } from "../abi";
import {
  APOSTROPHE,
  AT_SIGN,
  CR,
  EQUALS,
  isBlank,
  isDigit,
  LF,
  MINUS,
  PLUS,
  POINT,
  QUOTE,
  SEMICOLON,
  SPACE,
  TAB,
} from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { findByte, firstSetLane, headMask } from "../memory/bytes";
import { parseNumber } from "../number/parse";
import { NULL_SPAN, spanLength, spanStart } from "../vector/span";
import { Vector } from "../vector/vector";
import { Cell, cell } from "./cell";
import { findStringStops, pushJsonString } from "./json-text";

const NULL_BYTES: u32 = 0x6c6c756e;
const SHORT_BYTES: usize = 32;

/** One column of the output, with all that the loop over cells needs side by side. */
@unmanaged
class OutputColumn {
  values: usize;
  stride: usize;
  separator: usize;
  separatorLength: usize;
  /** The longest cell that may be copied as it is, if it holds no byte that any format escapes. */
  shortBytes: usize;
  /** Whether no cell can hold such a byte. */
  isPlain: bool;
  /** 1 when such a cell goes between quotes. */
  quoteLength: usize;
  vector: Vector;
  kind: CellKind;
}

/** Writes vectors of fields or texts as rows. The host gives the fixed text before each cell and after the last. */
export class RowWriter {
  readonly vectors: Vector[] = [];
  private readonly columns: ByteList = new ByteList();
  /** For all separators, and a short cell after each. */
  private rowBytes: usize = 0;
  private copiesFields: bool = false;
  /** The cell to write next: its row, and the address of its column. */
  private row: u32 = 0;
  private next: usize = 0;

  constructor(
    private readonly syntax: RowSyntax,
    private readonly delimiter: u8,
    private readonly jsonValues: JsonValues,
    private readonly rowEnd: ByteList,
  ) {
    assert(rowEnd.length <= 4);
    this.rowBytes = rowEnd.length;
  }

  addColumn(vector: Vector, kind: CellKind, separator: ByteList): void {
    const column = changetype<OutputColumn>(this.columns.reserve(offsetof<OutputColumn>()));
    this.columns.end += offsetof<OutputColumn>();
    column.separator = separator.start;
    column.separatorLength = separator.length;
    column.vector = vector;
    column.kind = kind;
    this.vectors.push(vector);
    this.rowBytes += separator.length + SHORT_BYTES + 2;
  }

  /** Call whenever the vectors have changed. With `copiesFields`, raw fields keep their bytes. */
  beginBatch(copiesFields: bool): void {
    this.copiesFields = copiesFields;
    for (let at = this.columns.start; at < this.columns.end; at += offsetof<OutputColumn>()) {
      const column = changetype<OutputColumn>(at);
      const vector = column.vector;
      column.values = vector.values;
      column.stride = vector.stride;
      column.shortBytes =
        this.syntax === RowSyntax.Excel || vector.dialect.syntax === Syntax.JsonLines ? 0 : SHORT_BYTES;
      column.isPlain =
        column.kind === CellKind.Number &&
        vector.storage === Storage.Text &&
        this.delimiter !== POINT &&
        this.delimiter !== MINUS;
      column.quoteLength = usize(this.syntax === RowSyntax.Json && this.isJsonString(column.kind));
    }
  }

  write(out: ByteList, firstRow: u32, endRow: u32): void {
    this.row = firstRow;
    this.next = this.columns.start;
    while (this.row < endRow) {
      out.end = this.writePlain(out.reserve((endRow - this.row) * this.rowBytes), endRow);
      if (this.row === endRow) break;
      const column = changetype<OutputColumn>(this.next);
      this.writeOther(out, column, load<u64>(column.values + this.row * column.stride));
      this.next += offsetof<OutputColumn>();
    }
  }

  /** Stops after the separator of a cell that cannot be copied. With no call in it, the loop keeps its values in registers. */
  private writePlain(at: usize, endRow: u32): usize {
    const delimiter = i8x16.splat(this.delimiter);
    const first = this.columns.start;
    const end = this.columns.end;
    const rowEnd = load<u32>(this.rowEnd.start);
    const rowEndLength = this.rowEnd.length;
    let next = this.next;
    for (let row = this.row; row < endRow; row++, next = first) {
      for (; next < end; next += offsetof<OutputColumn>()) {
        const column = changetype<OutputColumn>(next);
        const separator = column.separator;
        const separatorLength = column.separatorLength;
        v128.store(at, v128.load(separator));
        v128.store(at, v128.load(separator, 16), 16);
        for (let done: usize = 32; done < separatorLength; done += 16)
          v128.store(at + done, v128.load(separator + done));
        at += separatorLength;
        const span = load<u64>(column.values + row * column.stride);
        const start = spanStart(span);
        const length = spanLength(span);
        if (length - 1 >= column.shortBytes || !(column.isPlain || inline.always(isPlain(start, length, delimiter)))) {
          this.row = row;
          this.next = next;
          return at;
        }
        const quoteLength = column.quoteLength;
        store<u8>(at, QUOTE);
        at += quoteLength;
        v128.store(at, v128.load(start));
        v128.store(at, v128.load(start, 16), 16);
        store<u8>(at + length, QUOTE);
        at += length + quoteLength;
      }
      store<u32>(at, rowEnd);
      at += rowEndLength;
    }
    this.row = endRow;
    return at;
  }

  private isJsonString(kind: CellKind): bool {
    if (kind === CellKind.Number) return this.jsonValues !== JsonValues.Typed;
    return kind !== CellKind.Boolean || this.jsonValues === JsonValues.AllText;
  }

  private writeOther(out: ByteList, column: OutputColumn, span: u64): void {
    const vector = column.vector;
    const start = spanStart(span);
    const length = spanLength(span);
    const isJson = this.syntax === RowSyntax.Json;
    const keepsJson = isJson && vector.dialect.syntax === Syntax.JsonLines && this.keepsJsonValue(start);
    if (isJson && (span === NULL_SPAN || (keepsJson && length === 0))) out.push<u32>(NULL_BYTES);
    else if (
      keepsJson ||
      (isJson && column.quoteLength === 0) ||
      (this.copiesFields && vector.storage === Storage.Raw)
    ) {
      out.pushBytes(start, length);
    } else {
      cell.read(span, vector.dialect, column.kind === CellKind.ExactText);
      if (isJson) pushJsonString(out, cell.start, cell.length);
      else this.pushField(out, cell.start, cell.length, load<u8>(start) === QUOTE);
    }
  }

  private keepsJsonValue(start: usize): bool {
    if (this.jsonValues !== JsonValues.ExactNumbers) return this.jsonValues === JsonValues.Typed;
    return !isDigit(load<u8>(start)) && load<u8>(start) !== MINUS;
  }

  private pushField(out: ByteList, start: usize, length: usize, wasQuoted: bool): void {
    const end = start + length;
    const isGuarded = this.syntax === RowSyntax.Excel && looksLikeFormula(start, end);
    // An empty cell alone on its line would read back as a blank line.
    let isQuoted = length === 0 ? this.vectors.length === 1 : this.needsQuotes(start, length);
    // Without quotes, `\N` is missing.
    if (wasQuoted && Cell.isNullMark(start, end)) isQuoted = true;
    if (isQuoted) out.push<u8>(QUOTE);
    if (isGuarded) out.push<u8>(APOSTROPHE);
    if (!isQuoted) {
      out.pushBytes(start, length);
      return;
    }
    for (let quote = findByte(start, end, QUOTE); quote < end; quote = findByte(quote + 1, end, QUOTE)) {
      out.pushBytes(start, quote + 1 - start);
      start = quote;
    }
    out.pushBytes(start, end - start);
    out.push<u8>(QUOTE);
  }

  @inline private needsQuotes(start: usize, length: usize): bool {
    const delimiter = i8x16.splat(this.delimiter);
    // A spreadsheet may take a semicolon or a tab for the delimiter, and what follows it for a cell.
    const other = i8x16.splat(this.syntax === RowSyntax.Excel ? SEMICOLON : QUOTE);
    const tab = i8x16.splat(this.syntax === RowSyntax.Excel ? TAB : QUOTE);
    for (let done: usize = 0; done < length; done += 16) {
      const bytes = v128.load(start + done);
      const lineEnds = v128.or(i8x16.eq(bytes, i8x16.splat(LF)), i8x16.eq(bytes, i8x16.splat(CR)));
      const marks = v128.or(i8x16.eq(bytes, delimiter), i8x16.eq(bytes, i8x16.splat(QUOTE)));
      const found = v128.or(v128.or(lineEnds, marks), v128.or(i8x16.eq(bytes, other), i8x16.eq(bytes, tab)));
      if (v128.any_true(v128.and(found, headMask(min(length - done, 16))))) return true;
    }
    return isBlank(load<u8>(start)) || isBlank(load<u8>(start + length - 1));
  }
}

/** Whether 1 to 32 bytes are their own text in any input, and need no quotes or escapes in any output. */
function isPlain(start: usize, length: usize, delimiter: v128): bool {
  let plainLength = inline.always(plainLengthAt(start, delimiter));
  if (plainLength === 16 && length > 16) plainLength += inline.always(plainLengthAt(start + 16, delimiter));
  return (
    (u32(plainLength >= length) & u32(load<u8>(start) !== SPACE) & u32(load<u8>(start + length - 1) !== SPACE)) !== 0
  );
}

function plainLengthAt(at: usize, delimiter: v128): usize {
  return inline.always(firstSetLane(v128.or(findStringStops(at), i8x16.eq(v128.load(at), delimiter))));
}

function looksLikeFormula(start: usize, end: usize): bool {
  let at = start;
  while (at < end && load<u8>(at) <= SPACE) at++;
  if (at === end) return false;
  const first = load<u8>(at);
  if (first === EQUALS || first === AT_SIGN) return true;
  return (first === PLUS || first === MINUS) && parseNumber(at, end, POINT) !== Parsed.Value;
}
