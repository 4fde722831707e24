import { ABSENT, Syntax } from "../abi";
import { LF } from "../memory/ascii";
import { Message } from "../memory/message";
import { TimeStyle } from "../time/parse";

/** How one input is written. A new one describes text that stands for itself. */
export class Dialect {
  syntax: Syntax = Syntax.Lines;
  /** A line feed where fields are not delimited. */
  delimiter: u8 = LF;
  quoting: bool = false;
  /** Whether a carriage return with no line feed ends a line. */
  bareCrEndsLine: bool = true;
  comment: i32 = ABSENT;
  /** The fields of a record, not counting the empty one after a trailing delimiter. */
  fieldCount: i32 = 0;
  trailingDelimiter: bool = false;
  readonly times: TimeStyle = new TimeStyle();

  read(message: Message): void {
    this.syntax = message.integer();
    this.delimiter = <u8>message.integer();
    this.quoting = message.flag();
    this.bareCrEndsLine = message.flag();
    this.comment = message.integer();
    this.fieldCount = message.integer();
    this.trailingDelimiter = message.flag();
    this.times.read(message);
  }
}

export const PLAIN_TEXT = new Dialect();
