import { makeNames, makeWords } from "../names.js";
import { weighted } from "../random.js";
import { spreadOver, writeIsoSeconds } from "../times.js";
import type { Workload } from "../workload.js";

const STATUSES = weighted({ delivered: 62, shipped: 17, paid: 11, returned: 6, cancelled: 4 });

/** Ninety days of a shop's sales. Some cities have a comma, and so are quoted. */
export const sales: Workload = {
  syntax: "delimited",
  delimiter: ",",
  columns: ["id", "at", "city", "sku", "price", "qty", "status"],
  headerEnd: "\n",
  rowBytes: 100,
  prepare(fixed, rowCount) {
    const timeOf = spreadOver(90, rowCount);
    const regions = makeWords(fixed, 20, 2, 2).map((word) => word.toUpperCase());
    const cities = makeNames(fixed, 1000, () => 5 + fixed.below(5) + fixed.skewedBelow(12)).map((name, place) =>
      place % 8 === 3 ? `"${name}, ${fixed.pick(regions)}"` : name,
    );
    const brands = makeWords(fixed, 200, 2, 6).map((word) => word.toUpperCase());
    const products = Array.from({ length: 50_000 }, (_, place) => ({
      sku: `${fixed.pickSkewed(brands)}-${place * 7 + fixed.below(7)}`,
      cents: 99 + fixed.below(2000) + fixed.skewedBelow(30_000),
    }));
    return (out, random, row) => {
      const { sku, cents } = random.pickSkewed(products);
      out.integer((row % 2 ** 30) + 1).text(",");
      writeIsoSeconds(out, timeOf(row)).text("Z,");
      out.text(random.pickSkewed(cities)).text(",").text(sku).text(",");
      out.decimal(random.chance(0.2) ? Math.round(cents * 0.85) : cents, 2).text(",");
      out.integer(1 + random.skewedBelow(12)).text(",");
      out.text(random.pick(STATUSES)).text("\n");
    };
  },
};
