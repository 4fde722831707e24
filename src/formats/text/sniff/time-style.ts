import { DayOrder, TwelveDigits } from "../../../kernel/abi.js";
import { DAY_ORDERS, type Dialect } from "../dialect.js";
import type { Probe, TimeStyle } from "./probe.js";

/** How an input's sampled times are written. A later time that is written otherwise is an error. */
export function findTimeStyle(probe: Probe, cells: string[], dateFormat = ""): TimeStyle {
  return {
    dayOrder: DAY_ORDERS[dateFormat] ?? findDayOrder(probe, cells),
    twelveDigits: findTwelveDigits(probe, cells),
  };
}

/** What one input's sample leaves open, the others decide if they agree. */
export function shareDayOrder(dialects: Dialect[]): void {
  const [dayOrder, ...others] = new Set(
    dialects.map((dialect) => dialect.dayOrder).filter((order) => order !== DayOrder.Unknown),
  );
  if (dayOrder !== undefined && others.length === 0) for (const dialect of dialects) dialect.dayOrder = dayOrder;
}

function findDayOrder(probe: Probe, cells: string[]): DayOrder {
  const dates = cells.filter((cell) => /^\s*\d\d?[-/.]\d/.test(cell));
  const lead =
    probe.countTimes(dates, { dayOrder: DayOrder.DayFirst }) -
    probe.countTimes(dates, { dayOrder: DayOrder.MonthFirst });
  return lead === 0 ? DayOrder.Unknown : lead > 0 ? DayOrder.DayFirst : DayOrder.MonthFirst;
}

function findTwelveDigits(probe: Probe, cells: string[]): TwelveDigits {
  const numbers = cells.filter((cell) => /^\d{12}$/.test(cell));
  if (numbers.length === 0) return TwelveDigits.Unknown;
  const areDates = probe.countTimes(numbers, { twelveDigits: TwelveDigits.DateAndClock }) === numbers.length;
  return areDates ? TwelveDigits.DateAndClock : TwelveDigits.Milliseconds;
}
