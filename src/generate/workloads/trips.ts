import { type Random, weighted } from "../random.js";
import type { TextBuilder } from "../text-builder.js";
import { spreadOver, writeSqlTime } from "../times.js";
import type { Workload } from "../workload.js";

const ZONE_COUNT = 265;
const REFUND_SHARE = 0.01;
const EMPTY_SHARE = 0.03;
const VENDORS = weighted({ 1: 26, 2: 73, 6: 1 });
const PASSENGERS = weighted({ 0: 1, 1: 74, 2: 15, 3: 4, 4: 3, 5: 2, 6: 1 });
const RATE_CODES = weighted({ 1: 92, 2: 4, 3: 1, 4: 1, 5: 1, 99: 1 });
const PAYMENTS = weighted({ 0: 4, 1: 77, 2: 15, 3: 1, 4: 3 });
const CARD = "1";
const EXTRA_CENTS = [0, 100, 250, 350, 500];
const [TAX_CENTS, SURCHARGE_CENTS] = [50, 100];

/** A month of taxi trips, roughly in time order. A refund's amounts are negative. */
export const trips: Workload = {
  syntax: "delimited",
  delimiter: ",",
  columns: [
    "vendor",
    "pickup_at",
    "dropoff_at",
    "passengers",
    "distance",
    "rate_code",
    "forwarded",
    "pickup_zone",
    "dropoff_zone",
    "payment",
    "fare",
    "extra",
    "tax",
    "tip",
    "tolls",
    "surcharge",
    "total",
    "congestion_fee",
    "airport_fee",
  ],
  headerEnd: "\n",
  rowBytes: 140,
  prepare(fixed, rowCount) {
    const timeOf = spreadOver(31, rowCount);
    // The busy zones are not those with the shortest numbers.
    const zones = Array.from({ length: ZONE_COUNT }, (_, index) => ({ zone: index + 1, rank: fixed.fraction() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ zone }) => zone);
    return (out, random, row) => {
      const pickupMs = Math.max(timeOf(row) - random.skewedBelow(3_600_000), 0);
      const hundredthsOfMile = 30 + random.below(200) + random.skewedBelow(1 + random.below(2000));
      const durationMs = 60_000 + hundredthsOfMile * (1500 + random.below(3000));
      const payment = random.pick(PAYMENTS);
      out.text(random.pick(VENDORS)).text(",");
      writeSqlTime(out, pickupMs).text(",");
      writeSqlTime(out, pickupMs + durationMs).text(",");
      out.text(orEmpty(random, random.pick(PASSENGERS))).text(",");
      out.amount(hundredthsOfMile).text(",");
      out.text(orEmpty(random, random.pick(RATE_CODES))).text(",");
      out.text(orEmpty(random, random.chance(0.005) ? "Y" : "N")).text(",");
      out.integer(random.pickSkewed(zones)).text(",");
      out.integer(random.pickSkewed(zones)).text(",");
      out.text(payment);
      writeCharges(out, random, 300 + 70 * Math.floor(hundredthsOfMile / 20), payment === CARD);
      out.text("\n");
    };
  },
};

function orEmpty(random: Random, cell: string): string {
  return random.chance(EMPTY_SHARE) ? "" : cell;
}

function writeCharges(out: TextBuilder, random: Random, fare: number, isTipped: boolean): void {
  const sign = random.chance(REFUND_SHARE) ? -1 : 1;
  const write = (cents: number | undefined): void => {
    out.text(",");
    if (cents !== undefined) out.amount(sign * cents);
  };
  const orUnknown = (cents: number): number | undefined => (random.chance(EMPTY_SHARE) ? undefined : cents);
  const extra = random.pickSkewed(EXTRA_CENTS);
  const tip = orUnknown(isTipped ? Math.round((fare * (10 + random.below(21))) / 100) : 0);
  const tolls = random.chance(0.07) ? 694 : 0;
  const congestionFee = orUnknown(random.chance(0.9) ? 250 : 0);
  const airportFee = orUnknown(random.chance(0.08) ? 175 : 0);
  const charges = [fare, extra, TAX_CENTS, tip, tolls, SURCHARGE_CENTS];
  const fees = [congestionFee, airportFee];
  const total = [...charges, ...fees].reduce((sum: number, cents) => sum + (cents ?? 0), 0);
  for (const cents of [...charges, total, ...fees]) write(cents);
}
