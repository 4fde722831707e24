// The contents of test/fixtures/store-v1. Neither the folder nor this file may ever change.
const START = Date.UTC(2027, 0, 1);

function events(topic, ids, dataOf) {
  return ids.map((id) => ({ topic, id, time: START + Math.min(id, 1e6) * 1000, data: Buffer.from(dataOf(id)) }));
}

function range(first, last, step = 1) {
  return Array.from({ length: (last - first) / step + 1 }, (_, n) => first + n * step);
}

const order = (id) => JSON.stringify({ order: id, sku: `sku-${id % 7}`, note: "é".repeat(id % 40) });

/** These were appended, trimmed and closed: they are in blocks, in a table file. */
export const CLOSED = [
  ...events("orders", range(1, 1399, 2), order),
  ...events("\u{1F4E6} parcels/eu", range(2, 20, 2), (id) => Uint8Array.from(range(0, id * 12))),
  ...events("edges", [0, 2 ** 32, 2 ** 52], () => ""),
  ...events("emptied", [30, 32], String),
];
export const TRIMS = [
  ["orders", 100],
  ["emptied", 100],
];

/** These appends came next, from a writer that never closed: they are in the log, as journal entries and a block. */
export const UNCLOSED = [
  [...events("orders", [1401], order), ...events("only in the journal", [1402], String)],
  events("orders", range(1403, 1601, 2), order),
  [...events("orders", [1603], order), ...events("only in the journal", [1603], String)],
];
