import { invalidOption } from "../common/errors.js";
import { CalendarQuestion } from "./abi.js";

const SECONDS_PER_DAY = 86_400;
const OFFSET = /GMT(?:([+-])(\d\d):(\d\d)(?::(\d\d))?)?$/;

/** Returns the zone's canonical name. */
export function checkTimezone(timezone: string): string {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone: timezone }).resolvedOptions().timeZone;
  } catch {
    throw invalidOption(`--timezone takes a name such as Europe/Berlin or UTC, not "${timezone}"`);
  }
}

/** The platform's calendar and zone rules, in the terms of kernel/time/calendar.ts. */
export class Calendar {
  readonly #offsets: Intl.DateTimeFormat | undefined;

  constructor(timezone: string) {
    if (timezone === "UTC") return;
    this.#offsets = new Intl.DateTimeFormat("en-US", { timeZone: timezone, timeZoneName: "longOffset" });
  }

  answer(question: CalendarQuestion, argument: number): number {
    switch (question) {
      case CalendarQuestion.FirstDayOfMonth:
        return new Date(0).setUTCFullYear(0, argument, 1) / 1000 / SECONDS_PER_DAY;
      case CalendarQuestion.MonthOfDay:
        return monthOf(new Date(argument * SECONDS_PER_DAY * 1000));
      case CalendarQuestion.OffsetAtDay:
        return this.#offsetAt(argument * SECONDS_PER_DAY);
      default:
        return this.#changeAfter(argument * SECONDS_PER_DAY);
    }
  }

  #offsetAt(seconds: number): number {
    if (!this.#offsets) return 0;
    const [, sign, hours = 0, minutes = 0, rest = 0] = OFFSET.exec(this.#offsets.format(seconds * 1000)) ?? [];
    return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(rest));
  }

  /** The first second, within a day, that has another offset. */
  #changeAfter(start: number): number {
    const offset = this.#offsetAt(start);
    let [before, after] = [start, start + SECONDS_PER_DAY];
    while (after - before > 1) {
      const middle = Math.floor((before + after) / 2);
      if (this.#offsetAt(middle) === offset) before = middle;
      else after = middle;
    }
    return after;
  }
}

/** Counted from January of year 0. */
export function monthOf(date: Date): number {
  return date.getUTCFullYear() * 12 + date.getUTCMonth();
}
