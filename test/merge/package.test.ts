import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, delimiter, join } from "node:path";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";

const PAGE = `<!doctype html><script type="module">
  import { merge, mergeAsync, mergeBatches, mergeBatchesAsync } from "./merge.js";
  const stream = (items) => new ReadableStream({ start(out) { items.forEach((item) => out.enqueue(item)); out.close(); } });
  const floats = (first) => Float64Array.from({ length: 100 }, (_, i) => first + 2 * i);
  const [typed] = mergeBatches([[floats(0)], [floats(1)]]);
  globalThis.results = [
    [...merge([["a", "c"], ["b"]])],
    [typed.constructor.name, ...typed.subarray(0, 3)],
    await Array.fromAsync(mergeAsync([stream([1, 3]), stream([2])])),
    (await Array.fromAsync(mergeBatchesAsync([stream([[1], [3]]), stream([[2]])]))).flat(),
    await Array.fromAsync(mergeAsync([new ReadableStream()], { signal: AbortSignal.timeout(1) })).catch((e) => e.code),
  ];
</script>`;

test("the entry point bundles for a browser to under 7 KB gzipped", () => {
  const { outputFiles } = buildSync({
    entryPoints: ["dist/merge.js"],
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
  });
  expect(gzipSync(outputFiles[0].contents).length).toBeLessThan(7 * 1024);
});

test("the built entry point runs in Chromium", async ({ skip }) => {
  const folders = process.env.PATH.split(delimiter);
  const executablePath = folders.map((folder) => join(folder, "chromium")).find((path) => existsSync(path));
  skip(!executablePath && process.env.CI !== "true", "chromium is not on PATH");
  expect(executablePath, "chromium must be on PATH in CI").toBeDefined();

  const server = createServer(({ url }, response) => {
    const isScript = url.endsWith(".js");
    response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
    response.end(isScript ? readFileSync(join("dist", basename(url))) : PAGE);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  const browser = await chromium.launch({ executablePath, args });
  onTestFinished(() => browser.close());

  const page = await browser.newPage();
  const failed = new Promise((_, reject) => page.on("pageerror", reject));
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const results = await Promise.race([page.waitForFunction("globalThis.results"), failed]);
  expect(await results.jsonValue()).toEqual([
    ["a", "b", "c"],
    ["Float64Array", 0, 1, 2],
    [1, 2, 3],
    [1, 2, 3],
    "ABORTED",
  ]);
});

test("the example merges paged API results, newest first", () => {
  const output = execFileSync(process.execPath, ["--import=tsx", "examples/merge-paged-api.ts"], { encoding: "utf8" });
  const times = output
    .trim()
    .split("\n")
    .map((line) => line.split(" ")[0]);
  expect(times).toHaveLength(10);
  expect(times).toEqual(times.toSorted().reverse());
});
