import { expect, test } from "vitest";
import { lineBatches } from "../../src/common/line-batches.js";

async function* chunksOf(text, size) {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function readInto(found, input, options) {
  for await (const { lines, firstLine } of lineBatches(input, options))
    found.push(...lines.map((line, n) => `${firstLine + n}:${line}`));
}

test.each([1, 2, 3, 5, 100])("lines are the same in chunks of %i bytes", async (size) => {
  const found = [];
  await readInto(found, chunksOf("\uFEFFabc\r\n\n€\na\rb", size), { maxLineBytes: 3 });
  expect(found).toEqual(["1:abc", "2:", "3:€", "4:a\rb"]);
});

test.each([1, 100])("a long line is refused after the lines before it, in chunks of %i bytes", async (size) => {
  for (const text of ["ok\nlong\nlater\n", "ok\na line that never ends"]) {
    const found = [];
    const reading = readInto(found, chunksOf(text, size), { maxLineBytes: 3, file: "f" });
    await expect(reading).rejects.toMatchObject({ code: "LIMIT_EXCEEDED", position: { file: "f", line: 2 } });
    expect(found).toEqual(["1:ok"]);
  }
});

test.each([1, 4, 100])("with no LF, CR ends a line, in chunks of %i bytes", async (size) => {
  for (const maxLineBytes of [3, 1000]) {
    const found = [];
    await readInto(found, chunksOf("abc\r\r€\rde\rf\r", size), { maxLineBytes });
    expect(found).toEqual(["1:abc", "2:", "3:€", "4:de", "5:f"]);
  }
});
