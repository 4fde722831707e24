import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { scratchFolder } from "../support/scratch.js";
import { start } from "./support.js";

const PRELOAD = fileURLToPath(new URL("inject-fault.cjs", import.meta.url));
/** Each failing call is this many times later than the one before. MILLRACE_FAULT_STEP=1 tries every call. */
const STEP = Number(process.env.MILLRACE_FAULT_STEP ?? 4);
const SWEEP_MS = 600_000;

const SPILLING = "--memory 1M --tmp . --rejects rejects.csv -o out.csv";
const COMMANDS = [
  `agg a.csv b.csv c.csv.gz --by k --select sum(v) ${SPILLING}`,
  `sort a.csv b.csv --by k ${SPILLING}`,
  `merge a.csv b.csv --by k ${SPILLING}`,
  `merge a.csv c.csv.gz --by k ${SPILLING}`,
  "sort a.csv --by k --check --on-error skip",
  "describe a.csv b.csv --on-error skip",
  "1brc stations.txt",
];

function folderOfInputs() {
  const folder = realpathSync(scratchFolder());
  const rows = Array.from({ length: 30_000 }, (_, n) => `${1e6 + n},${n % 7},${"x".repeat(30)}\n`);
  const text = `k,v,w\n${rows.join("")}9999999,bad\n`;
  const files = { "a.csv": text, "b.csv": text, "c.csv.gz": gzipSync(text), "stations.txt": "Oslo;1.5\n".repeat(2e5) };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return folder;
}

/** Runs the command, and takes away the files that it leaves. */
async function runWithFault(args, folder, fault) {
  const before = readdirSync(folder);
  const env = { ...process.env, FAULT: fault, FAULT_FOLDER: folder, TMPDIR: folder };
  const result = await start(args, { cwd: folder, env, nodeArgs: ["--require", PRELOAD] }).ended;
  const files = {};
  for (const name of readdirSync(folder).filter((name) => !before.includes(name))) {
    files[name] = name.endsWith(".csv") ? readFileSync(join(folder, name), "utf8") : "temporary";
    rmSync(join(folder, name), { recursive: true });
  }
  return { ...result, files, isInjected: result.stderr.includes("injected\n") };
}

describe.runIf(process.platform === "linux")("a failed call ends the job with a message and leaves nothing", () => {
  const cases = COMMANDS.flatMap((command) => [1, 3].map((threads) => `${command} --threads ${threads}`));
  test.each(cases)("%s", { timeout: SWEEP_MS }, async (command) => {
    const [args, folder] = [command.split(" "), folderOfInputs()];
    const whole = await runWithFault(args, folder, "open 0");
    expect(whole.status).toBe(0);
    for (const kind of args.includes("-o") ? ["open", "read", "write"] : ["open", "read"]) {
      for (let nth = 1; ; nth = Math.max(Math.floor(nth * STEP), nth + 1)) {
        const { isInjected, status, stdout, stderr, files } = await runWithFault(args, folder, `${kind} ${nth}`);
        const context = `${kind} ${nth}: ${stderr}`;
        expect(isInjected || nth > 1, context).toBe(true);
        if (!isInjected) break;
        if (status === 0) {
          // A merge reads a part that failed once more.
          expect(stdout === whole.stdout && files["out.csv"] === whole.files["out.csv"], context).toBe(true);
          expect(files["rejects.csv"], context).toBe(whole.files["rejects.csv"]);
        } else {
          expect([status, stdout], context).toEqual([1, ""]);
          expect(stderr, context).toMatch(/^millrace: cannot .*: i\/o error\n$/m);
        }
        // The rejects are a file of their own, and may be whole by then.
        const left = Object.keys(files).filter((name) => files[name] !== whole.files[name]);
        expect(left, context).toEqual([]);
        expect("out.csv" in files, context).toBe(status === 0 && args.includes("-o"));
      }
    }
  });

  test.each([
    ["an input goes just before a worker opens it", "open 1 delete", "long.csv: no such file"],
    ["a worker dies as it opens an input", "open 1 exit", "exit code 7"],
    ["a worker dies as it reads", "read 2 exit", "exit code 7"],
  ])("%s", async (_, fault, message) => {
    const folder = realpathSync(scratchFolder());
    writeFileSync(join(folder, "long.csv"), `k,v\n${"a,1\n".repeat(3e7)}`);
    const run = await runWithFault("agg long.csv --by k --threads 3 -o out.csv".split(" "), folder, fault);
    expect([run.status, run.files, run.stderr]).toEqual([1, {}, expect.stringContaining(message)]);
  });
});

describe.skipIf(process.platform === "win32")("beside a quiet pipe", () => {
  test.each(["agg", "sort", "merge"])("%s ends on a bad record", async (command) => {
    const pipe = join(scratchFolder(), "pipe");
    execFileSync("mkfifo", [pipe]);
    const { ended } = start([command, pipe, "--by", "k", "-o", `${pipe}.csv`]);
    const writer = await open(pipe, "w");
    // The pipe stays open, with less in it after the bad record than a reader asks for.
    await writer.writeFile(`k,v\n${"a,1\n".repeat(20_000)}bad\n${"a,1\n".repeat(260_000)}`).catch(() => {});
    const { status, stderr } = await ended;
    await writer.close();
    expect([status, stderr]).toEqual([1, expect.stringContaining("line 20002")]);
  });
});
