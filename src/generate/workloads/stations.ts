import { makeNames } from "../names.js";
import type { Random } from "../random.js";
import type { Workload } from "../workload.js";

function measurements(count: number, length: (random: Random) => number): Workload {
  return {
    syntax: "delimited",
    delimiter: ";",
    columns: ["name", "value"],
    rowBytes: 108,
    prepare(fixed) {
      const names = makeNames(fixed, count, () => Math.floor(length(fixed))).map((name) => `${name};`);
      const means = names.map(() => fixed.bell() * 90 + 180);
      return (out, random) => {
        const station = random.below(count);
        out
          .text(names[station])
          .decimal(Math.round(means[station] + random.bell() * 100), 1)
          .text("\n");
      };
    },
  };
}

/** The One Billion Row Challenge: names average eight bytes, and a few pass sixteen. */
export const stations = measurements(413, (random) => 4 + random.fraction() * 6 + random.fraction() ** 12 * 17);

/** Its harder variant: most names are short, and some reach 100 bytes. */
export const stations10k = measurements(10_000, (random) =>
  Math.min(4 + random.fraction() * 4 + 2500 * (random.fraction() - 0.372) ** 7, 100),
);
