// Compiled, never run.
import { expectTypeOf } from "vitest";
import { createBatcher, type Message } from "../../src/batch/index.js";

interface Order {
  shop: string;
}

declare const messages: AsyncIterable<Message<Order>>;
declare const pages: AsyncIterable<Message<Order>[]>;
declare const numbers: AsyncIterable<Message<number>>;

const batcher = createBatcher({
  key: (order: Order) => order.shop,
  write(rows, { key }) {
    expectTypeOf(rows).toEqualTypeOf<Order[]>();
    expectTypeOf(key).toEqualTypeOf<string>();
  },
});
await batcher.consume(messages);
await batcher.consumeBatches(pages);
// @ts-expect-error: its rows are orders
await batcher.consume(numbers);
