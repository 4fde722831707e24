// The ten newest orders of three regions, each behind a paged API: npx tsx examples/merge-paged-api.ts
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { mergeAsync } from "millrace/merge";

interface Order {
  id: number;
  at: string;
}

const REGIONS = ["europe", "asia", "americas"];
const PAGE_SIZE = 3;

// The API: /REGION/PAGE answers with orders, newest first, and never runs out.
const server = createServer((request, response) => {
  const [, region, page] = (request.url ?? "").split("/");
  const minutesApart = 7 + 4 * REGIONS.indexOf(region);
  const orders = Array.from({ length: PAGE_SIZE }, (_, i): Order => {
    const age = Number(page) * PAGE_SIZE + i + 1;
    return { id: 1000 - age, at: new Date(Date.UTC(2026, 2, 1, 12, -age * minutesApart)).toISOString() };
  });
  response.end(JSON.stringify(orders));
}).listen(0, "127.0.0.1");
await once(server, "listening");
const { port } = server.address() as AddressInfo;

async function* ordersOf(region: string): AsyncGenerator<Order> {
  for (let page = 0; ; page++) {
    const response = await fetch(`http://127.0.0.1:${port}/${region}/${page}`);
    if (!response.ok) throw new Error(`${region} answered ${response.status}`);
    const orders: Order[] = await response.json();
    if (orders.length === 0) return;
    yield* orders;
  }
}

const newest = mergeAsync(REGIONS.map(ordersOf), {
  key: (order) => order.at,
  descending: true,
  withSource: true,
  prefetch: PAGE_SIZE,
  signal: AbortSignal.timeout(10_000),
});

let shown = 0;
for await (const { value, source } of newest) {
  console.log(value.at, REGIONS[source], value.id);
  // Leaving the loop closes all three sources.
  if (++shown === 10) break;
}
server.close();
