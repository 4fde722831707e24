import { makeWords } from "../names.js";
import { spreadOver, writeIsoTime } from "../times.js";
import type { Workload } from "../workload.js";

const SENSOR_COUNT = 5000;
const SCALES = [0.01, 1, 10, 10, 100, 100, 1000, 100_000];
/** JavaScript prints numbers this small with an exponent. */
const TINY_SCALES = [1e-7, 1e-9, 1e-12];

/** A week of measurements, each a double with all its digits. */
export const readings: Workload = {
  syntax: "delimited",
  delimiter: ",",
  columns: ["time", "sensor", "value"],
  headerEnd: "\n",
  rowBytes: 80,
  prepare(fixed, rowCount) {
    const timeOf = spreadOver(7, rowCount);
    const [sites, kinds] = [makeWords(fixed, 60, 3, 9), makeWords(fixed, 12, 2, 6)];
    const sensors = Array.from({ length: SENSOR_COUNT }, (_, place) => {
      const scale = fixed.pick(place % 20 === 7 ? TINY_SCALES : SCALES);
      return {
        name: `${fixed.pick(sites)}-${fixed.pick(kinds)}-${place}`,
        mean: scale * (fixed.fraction() * 2 - 0.2),
        deviation: scale * (0.01 + fixed.fraction() / 4),
      };
    });
    return (out, random, row) => {
      const { name, mean, deviation } = random.pickSkewed(sensors);
      writeIsoTime(out, timeOf(row)).text(",").text(name).text(",");
      out.text(String(mean + deviation * random.bell())).text("\n");
    };
  },
};
