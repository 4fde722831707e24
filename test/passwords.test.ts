// No address here is ever connected to: each is given where it does not belong, or cannot be parsed.
import { inspect } from "node:util";
import { aggregate, MillraceError, sortFiles } from "millrace";
import { expect, test } from "vitest";
import { millrace } from "./support/cli.js";
import { scratchFile, scratchFolder } from "./support/scratch.js";

const ADDRESSES = [
  "redis://:hunter2@h",
  "postgres://app:hunter2 and/more@hunter2@h:5432/db",
  "postgres://h/db?password=hunter2&table=t",
  "https://hunter2@h/a.csv",
  "nats//u:hunter2@h",
  "nats//hunter2@h",
  "redis:/u:hunter2@h",
  "u:hunter2@h",
  "host=h password=hunter2",
];

test.each(ADDRESSES)("the command never prints the password of %s", (address) => {
  const [input, cwd] = [scratchFile("k\n1\n"), scratchFolder()];
  for (const args of [
    [address],
    ["agg", input, `--clustr=${address}`],
    ["agg", address],
    ["agg", input, "--threads", address],
    ["agg", input, "--by", address],
    ["agg", input, "--where", address],
    ["sort", input, "-o", `missing/${address}`],
    ["generate", address],
  ]) {
    const { status, stderr } = millrace(args, { cwd });
    expect([args, status > 0, stderr]).toEqual([args, true, expect.stringContaining("***")]);
    expect(stderr).not.toContain("hunter2");
  }
});

test("nor of a mistyped source", () => {
  const { stderr } = millrace(["ingest", "nats//u:hunter2@h", "store:events"], { cwd: scratchFolder() });
  expect(stderr).toContain("nats//u:***@h");
  expect(stderr).not.toContain("hunter2");
});

test.each(ADDRESSES)("a logged error of the library holds no password of %s", async (address) => {
  const input = scratchFile("k\n1\n");
  for (const call of [
    () => aggregate(address),
    () => aggregate(input, { timezone: address }),
    () => sortFiles(input, { output: `${scratchFolder()}/missing/${address}` }),
  ]) {
    const logged = inspect(await call().catch((error) => error), { depth: null });
    expect(logged).toContain("***");
    expect(logged).not.toContain("hunter2");
  }
});

test.each([
  "cannot load the task file:///C:/app/node_modules/@scope/task.js",
  "cannot read C:\\data\\a@b.csv: no such file or directory",
  "cannot read logs//web@1.log or https://h/@scope/a.csv",
  "cannot use Redis at redis://h:6379: ask ops@example.com",
  "cannot write to t at postgres://app@h:5432/db: the user ops@example.com is unknown",
  'line 3: "mailto:ann@example.com" and "10:00@home" are not numbers',
  'line 3: {"n":1,"to":"ann@example.com"} is cut off',
  'no column "a:num,@timestamp"',
  '--where "passengers=3 and token_count = 5" is cut off',
])("other text stays as it is: %s", (message) => {
  expect(new MillraceError("BAD_RECORD", message).message).toBe(message);
});

test("the words around two addresses are kept", () => {
  const { message } = new MillraceError("IO_FAILED", 'from nats://a:x@h to "postgres://h/d?password=y": no');
  expect(message).toBe('from nats://a:***@h to "postgres://h/d?password=***": no');
});
