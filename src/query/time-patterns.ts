// Reduces the directives of `strptime` and `strftime` to those that kernel/time knows.

const COMBINED: Record<string, string> = {
  F: "%Y-%m-%d",
  x: "%Y-%m-%d",
  T: "%H:%M:%S",
  X: "%H:%M:%S",
  c: "%Y-%m-%d %H:%M:%S",
  R: "%H:%M",
  D: "%m/%d/%y",
  h: "%b",
};
const READ_ALIKE: Record<string, string> = {
  e: "%d",
  I: "%H",
  B: "%b",
  A: "%a",
  Z: "%z",
  N: "%f",
  L: "%f",
  g: "%f",
  n: "%f",
};

type Refuse = (directive: string) => Error;

export function toReadingPattern(format: string, refuse: Refuse): string {
  return format.replace(/%-?(.?)/gs, (directive, letter: string) => {
    const known = /^[YymdHMSfbapzs%]$/.test(letter) ? `%${letter}` : (COMBINED[letter] ?? READ_ALIKE[letter]);
    if (known === undefined) throw refuse(directive);
    return known;
  });
}

export function toPrintingPattern(format: string, refuse: Refuse): string {
  return format.replace(/%-?(.?)/gs, (directive, letter: string) => {
    const known = /^[YymdeHIMSgfnjuwUWVGaAbBpz%]$/.test(letter) ? directive : COMBINED[letter];
    if (known === undefined) throw refuse(directive);
    return known;
  });
}
