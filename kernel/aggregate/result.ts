import { POINT } from "../memory/ascii";
import { ByteList } from "../memory/byte-list";
import { Numeral, numeral } from "../number/numeral";
import { Parsed, parseNumber } from "../number/parse";
import { MISSING_TAG, OTHER_TAG, pushNumberKey, pushTextKey, reverseValueKey } from "../order/keys";
import { RowWriter } from "../output/row-writer";

enum Kind {
  Missing,
  Number,
  Text,
}

/** One cell of a result row. */
export class Result {
  readonly text: ByteList = new ByteList();
  private kind: Kind = Kind.Missing;
  /** The key that orders this cell, if there is one already. */
  private key: usize = 0;
  private keyLength: usize = 0;
  private keyIsText: bool = false;

  @inline setMissing(): void {
    this.text.clear();
    this.kind = Kind.Missing;
    this.keyLength = 0;
  }

  /** Returns the list to print the number to. */
  @inline beginNumber(): ByteList {
    this.setMissing();
    this.kind = Kind.Number;
    return this.text;
  }

  @inline beginText(): ByteList {
    this.setMissing();
    this.kind = Kind.Text;
    return this.text;
  }

  setNumber(number: Numeral): void {
    number.print(this.beginNumber());
  }

  setScaled(value: i64, scale: i32): void {
    numeral.setScaled(value, scale);
    this.setNumber(numeral);
  }

  /** The key must stay where it is until the row is written. */
  @inline orderBy(key: usize, end: usize, isText: bool): void {
    this.key = key;
    this.keyLength = end - key;
    this.keyIsText = isText;
  }

  write(writer: RowWriter): void {
    if (this.kind === Kind.Text) writer.text(this.text.start, this.text.length);
    else if (this.kind === Kind.Number) writer.number(this.text.start, this.text.length);
    else writer.missing();
  }

  pushOrderKey(out: ByteList, descending: bool): void {
    const offset = out.length;
    const text = this.text;
    if (this.kind === Kind.Missing) {
      out.push<u8>(MISSING_TAG);
    } else if (this.keyLength > 0) {
      if (this.keyIsText) out.push<u8>(OTHER_TAG);
      out.pushBytes(this.key, this.keyLength);
    } else if (parseNumber(text.start, text.end, POINT, true) === Parsed.Value || this.kind === Kind.Number) {
      pushNumberKey(out, numeral);
    } else {
      out.push<u8>(OTHER_TAG);
      pushTextKey(out, text.start, text.length);
    }
    if (descending) reverseValueKey(out.start + offset, out.end);
  }
}
