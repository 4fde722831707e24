import type { Notice } from "../options.js";
import type { Profile } from "./value-style.js";

const ISO_TIME = /^\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.,]+ ?(Z|[-+][\d:]+)?)?$/;

/** A warning for a column that was left to be taken as text, though most of its head has another order. */
export function doubtTextOrder(file: string, column: string, cells: string[], profile: Profile): Notice | undefined {
  const { presentCount, numberCount, amountCount, timeCount } = profile;
  const warn = (count: number, why: string): Notice => ({
    kind: "text-order",
    count,
    message: `${file}: column ${column} is taken as text, though most of its first values ${why}`,
  });
  if (amountCount * 2 > presentCount)
    return warn(amountCount, "are amounts: to order them by value, take their units off");
  if (numberCount * 2 > presentCount)
    return warn(numberCount, "are numbers: to order them by value, put :num after its name");
  if (timeCount * 2 > presentCount && !areIsoInOneZone(cells, timeCount))
    return warn(timeCount, "are times: to order them by time, put :time after its name");
  return undefined;
}

/** Such times are in the same order as their text. */
function areIsoInOneZone(cells: string[], timeCount: number): boolean {
  const matches = cells.map((cell) => ISO_TIME.exec(cell)).filter((match) => match !== null);
  return matches.length >= timeCount && new Set(matches.map(([, zone]) => zone)).size === 1;
}
