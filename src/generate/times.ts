// A time is a number of milliseconds after the start of 1 March 2026, in UTC.
import type { TextBuilder } from "./text-builder.js";

const FIRST_DAY_MS = Date.UTC(2026, 2, 1);
const DAY_MS = 86_400_000;

export type TimeWriter = (out: TextBuilder, ms: number) => TextBuilder;

/** Writes times to the second, after what `formatDay` gives for their day. */
export function timeWriter(formatDay: (day: Date) => string): TimeWriter {
  const days: string[] = [];
  return (out, ms) => {
    const day = Math.floor(ms / DAY_MS);
    const seconds = Math.floor((ms - day * DAY_MS) / 1000);
    days[day] ??= formatDay(new Date(FIRST_DAY_MS + day * DAY_MS));
    return out
      .text(days[day])
      .integer(Math.floor(seconds / 3600), 2)
      .text(":")
      .integer(Math.floor(seconds / 60) % 60, 2)
      .text(":")
      .integer(seconds % 60, 2);
  };
}

/** Writes `2026-03-01 08:15:00`. */
export const writeSqlTime = timeWriter((day) => `${day.toISOString().slice(0, 10)} `);

/** Writes `2026-03-01T08:15:00`. */
export const writeIsoSeconds = timeWriter((day) => day.toISOString().slice(0, 11));

/** Writes `2026-03-01T08:15:00.250Z`. */
export function writeIsoTime(out: TextBuilder, ms: number): TextBuilder {
  return writeIsoSeconds(out, ms)
    .text(".")
    .integer(ms % 1000, 3)
    .text("Z");
}

/** Gives each row a time, so that the rows are in order and fill this many days. */
export function spreadOver(days: number, rowCount: number): (row: number) => number {
  return (row) => Math.floor((row / rowCount) * days * DAY_MS);
}
