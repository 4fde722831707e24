import { makeNames } from "../names.js";
import type { Workload } from "../workload.js";

/** CRLF, with commas, quotes and line breaks inside quoted fields. */
export const orders: Workload = {
  syntax: "delimited",
  delimiter: ",",
  columns: ["id", "customer", "region", "sku", "quantity", "amount", "note"],
  headerEnd: "\r\n",
  rowBytes: 160,
  prepare(fixed) {
    const words = makeNames(fixed, 5000, () => 4 + fixed.below(6));
    const regions = words.slice(0, 50).map((word, index) => (index % 5 === 0 ? `"${word}, North"` : word));
    const notes = [
      "",
      "",
      "gift wrap",
      "leave at the door",
      '"fragile, keep dry"',
      '"the ""blue"" one"',
      '"call first,\r\nthen ring"',
      "paid by card",
    ];
    return (out, random, row) => {
      out
        .integer((row % 2 ** 30) + 1)
        .text(',"')
        .text(random.pick(words))
        .text(", ")
        .text(random.pick(words))
        .text('",');
      out
        .text(random.pick(regions))
        .text(",SKU-")
        .integer(random.below(20_000), 5)
        .text(",")
        .integer(1 + random.below(20));
      out
        .text(",")
        .decimal(99 + random.below(100_000), 2)
        .text(",")
        .text(random.pick(notes))
        .text("\r\n");
    };
  },
};
