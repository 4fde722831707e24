import { escapeControls } from "../../common/escape-controls.js";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const CLOSE_BRACKET = 0x5d;
const DELETE = 0x7f;
const NULL_BYTES = 4;

/** Steps through rows such as `["text",null],` and finds their cells, without making strings of them. */
export class RowCursor {
  readonly bytes: Buffer;
  /** Where each of the current row's cells has its text. */
  readonly starts: number[] = [];
  readonly ends: number[] = [];
  /** Whether the row is all printable ASCII with no escapes, so that each byte shows as it is, in one place. */
  isPlain = true;
  #at = 0;

  constructor(rows: Uint8Array) {
    this.bytes = Buffer.from(rows.buffer, rows.byteOffset, rows.length);
  }

  next(): boolean {
    const { bytes, starts, ends } = this;
    let at = this.#at;
    if (at >= bytes.length) return false;
    this.isPlain = true;
    for (let place = 0; bytes[at++] !== CLOSE_BRACKET; place++) {
      const isNull = bytes[at] !== QUOTE;
      at += isNull ? NULL_BYTES : 1;
      starts[place] = at;
      for (let byte = bytes[at]; !isNull && byte !== QUOTE; byte = bytes[++at]) {
        if (byte === BACKSLASH || byte >= DELETE) this.isPlain = false;
        if (byte === BACKSLASH) at++;
      }
      ends[place] = at;
      if (!isNull) at++;
    }
    this.#at = at + 1;
    return true;
  }

  /** A cell as it is to be shown. */
  text(place: number): string {
    const text = this.bytes.toString("utf8", this.starts[place], this.ends[place]);
    return this.isPlain ? text : escapeControls(JSON.parse(`"${text}"`));
  }
}
