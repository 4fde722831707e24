import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "vitest";
import { CLI } from "../support/cli.js";
import { parseCases } from "./case-file.js";

const HERE = new URL(".", import.meta.url);
const HANG_MS = 30_000;

async function run(command, cwd) {
  const shell = spawn("sh", ["-c", `millrace() { "$NODE" "$CLI" "$@"; }; ${command}`], {
    cwd,
    env: { ...process.env, NODE: process.execPath, CLI },
    stdio: ["ignore", "pipe", "pipe"],
    // A group of its own lets a pipeline that hangs be ended whole.
    detached: true,
  });
  const timer = setTimeout(() => process.kill(-shell.pid, "SIGKILL"), HANG_MS);
  const [stdout, stderr, [status]] = await Promise.all([text(shell.stdout), text(shell.stderr), once(shell, "close")]);
  clearTimeout(timer);
  return { status, stdout, stderr };
}

function showsCaret(stderr, [expression, marker]) {
  return stderr.split("\n").some((line, at, lines) => {
    const start = line.indexOf(expression);
    return start >= 0 && lines[at + 1]?.indexOf("^") === start + marker.indexOf("^");
  });
}

/** The parts of a result that the outcome speaks of, in the outcome's shape. */
function observed(result, outcome) {
  return {
    status: result.status,
    stdout: outcome.status !== 0 && outcome.stdout === "" ? "" : result.stdout,
    stderr: outcome.stderr.filter((part) => result.stderr.includes(part)),
    caret: outcome.caret.length > 0 && showsCaret(result.stderr, outcome.caret) ? outcome.caret : [],
  };
}

for (const name of readdirSync(HERE).filter((file) => file.endsWith(".txt"))) {
  for (const { title, files, steps } of parseCases(readFileSync(new URL(name, HERE), "utf8"), name)) {
    test.concurrent(title, async ({ expect, onTestFinished }) => {
      // Concurrent tests must use their own context's hook, which scratchFolder does not.
      const folder = mkdtempSync(join(tmpdir(), "millrace-test-"));
      onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
      for (const [file, content] of Object.entries(files)) writeFileSync(join(folder, file), content);

      for (const { command, outcomes } of steps) {
        const result = await run(command, folder);
        const isMet = (outcome) => JSON.stringify(observed(result, outcome)) === JSON.stringify(outcome);
        const expected = outcomes.find(isMet) ?? outcomes.find(({ status }) => status === result.status) ?? outcomes[0];
        expect.soft(observed(result, expected), `$ ${command}\n${result.stderr}`).toEqual(expected);
      }
    });
  }
}
