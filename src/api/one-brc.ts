import type { ResourceOptions } from "../engine/workspace.js";
import type { ReadOptions } from "../formats/options.js";
import type { Input } from "../io/input/source.js";
import { toFraction } from "../kernel/exact-moments.js";
import { aggregate } from "./aggregate.js";

/** The One Billion Row Challenge: from rows of `name;value` to `{name=min/mean/max, ...}`. */
export async function oneBrc(
  inputs: Input | readonly Input[],
  options: ResourceOptions & Pick<ReadOptions, "onError"> = {},
): Promise<string> {
  const rows = await aggregate(inputs, {
    ...options,
    delimiter: ";",
    decimal: ".",
    header: false,
    quoting: false,
    totals: "keep",
    exactKeys: true,
    exactNumbers: true,
    by: ["1 as name"],
    select: { min: "min(2:num)", max: "max(2:num)", sum: "sum(2)", count: "count(2)" },
  });
  const stations = rows
    // The challenge orders names as Java does, by UTF-16 code units.
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(
      ({ name, min, max, sum, count }) => `${name}=${toTenths(min)}/${toTenths(sum, BigInt(count))}/${toTenths(max)}`,
    );
  return `{${stations.join(", ")}}`;
}

/** Halves round toward positive infinity. */
function toTenths(decimal: string | null, divisor = 1n): string {
  if (decimal === null) return "NaN";
  const [numerator, unit] = toFraction(decimal);
  const [top, bottom] = [numerator * 20n + unit * divisor, unit * divisor * 2n];
  const tenths = top / bottom - (top % bottom < 0n ? 1n : 0n);
  const size = tenths < 0n ? -tenths : tenths;
  return `${tenths < 0n ? "-" : ""}${size / 10n}.${size % 10n}`;
}
