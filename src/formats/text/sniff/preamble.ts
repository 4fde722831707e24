const LINE = /([^\r\n]*)(?:\r\n|\r|\n)/y;
const BLANK = /^[ \t]*$/;
const REMARK = /^#(?:[#\s]|$)/;

export interface Preamble {
  end: number;
  /** Its `#` lines, which nobody asked to have left out. */
  remarkCount: number;
}

/**
 * The blank lines and comments at the top of a delimited file. They are taken as lines before anything is split, since
 * there may be any number of them, and a quote in one opens no field.
 */
export function findPreamble(sample: Buffer, start: number, comment: string | undefined): Preamble {
  const preamble = { end: start, remarkCount: 0 };
  const opening = String.fromCharCode(sample[start]);
  if (!`${comment ?? "#"} \t\r\n`.includes(opening)) return preamble;
  const text = sample.toString("latin1");
  const lineAt = (offset: number): RegExpExecArray | null => {
    LINE.lastIndex = offset;
    return LINE.exec(text);
  };
  for (let found = lineAt(start); found; found = lineAt(preamble.end)) {
    const [{ length }, line] = found;
    const next = preamble.end + length;
    if (comment === undefined && REMARK.test(line)) {
      // The last one may be a header, as in `# of items,price`.
      const hasOpenQuote = line.split('"').length % 2 === 0;
      if (!hasOpenQuote && text[next] !== "#") break;
      preamble.remarkCount++;
    } else if (!BLANK.test(line) && line[0] !== comment) {
      break;
    }
    preamble.end = next;
  }
  return preamble;
}
