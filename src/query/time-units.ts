import type { Interval } from "./value.js";

export type TimeUnit = { name: string; unit: Interval["parts"][number]["unit"]; size: number };

export const SECONDS_PER_DAY = 86_400;

const UNITS: [spellings: RegExp, TimeUnit][] = [
  [/^(us|microseconds?)$/, { name: "microsecond", unit: "second", size: 1e-6 }],
  [/^(ms|milliseconds?)$/, { name: "millisecond", unit: "second", size: 1e-3 }],
  [/^s(ec(ond)?s?)?$/, { name: "second", unit: "second", size: 1 }],
  [/^m(in(ute)?s?)?$/, { name: "minute", unit: "second", size: 60 }],
  [/^h(ours?)?$/, { name: "hour", unit: "second", size: 3600 }],
  [/^d(ays?)?$/, { name: "day", unit: "day", size: 1 }],
  [/^w(eeks?)?$/, { name: "week", unit: "day", size: 7 }],
  [/^mo(nths?)?$/, { name: "month", unit: "month", size: 1 }],
  [/^q(uarters?)?$/, { name: "quarter", unit: "month", size: 3 }],
  [/^y(ears?)?$/, { name: "year", unit: "month", size: 12 }],
];

export function findTimeUnit(word: string): TimeUnit | undefined {
  return UNITS.find(([spellings]) => spellings.test(word))?.[1];
}
