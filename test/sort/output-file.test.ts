import { spawnSync } from "node:child_process";
import {
  chmodSync,
  chownSync,
  closeSync,
  cpSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { mergeFiles, sortFiles, writeAggregate } from "millrace";
import { describe, expect, test } from "vitest";
import { CLI, millrace } from "../support/cli.js";
import { scratchFile, scratchFolder } from "../support/scratch.js";

const UNSORTED = "k,v\nb,2\na,1\n";
const SORTED = "k,v\na,1\nb,2\n";
const WITH_BAD_RECORD = `${SORTED}c,3,3\n`;
const [USER, GROUP, OTHER] = [60001, 60002, 60003];

const textOf = (path) => readFileSync(path, "utf8");
const modeOf = (path) => (statSync(path).mode & 0o7777).toString(8);

/** Runs a script beside a.csv, and gives what it leaves in the file `log`. */
function shell(script, content = UNSORTED) {
  const cwd = dirname(scratchFile(content, "a.csv"));
  const prelude = 'millrace() { "$NODE" "$CLI" "$@"; }; echo before >log; ';
  const env = { ...process.env, NODE: process.execPath, CLI };
  const { status, stderr } = spawnSync("bash", ["-c", prelude + script], { cwd, env, encoding: "utf8" });
  return { status, stderr, log: textOf(join(cwd, "log")) };
}

describe.skipIf(process.platform !== "linux")("a descriptor as output", () => {
  test.each([
    "-o /dev/stdout >>log",
    "-o /dev/stderr 2>>log",
    "-o /dev/fd/9 9>>log",
    "-o /proc/self/fd/1 >>log",
    "-o /proc/thread-self/fd/1 >>log",
    "-o link >>log",
    "-o /proc/$$/fd/8",
    "-o /dev/stdout | cat >>log",
    "-o /dev/fd/9 9>&1 | cat >>log",
  ])("%s appends", (flags) => {
    const result = shell(`ln -s /dev/stdout link; exec 8>>log; millrace sort a.csv --by k ${flags}`);
    expect(result).toEqual({ status: 0, stderr: "", log: `before\n${SORTED}` });
  });

  test.each(["agg a.csv", "merge a.csv --by k", "describe a.csv", "generate logs --rows 1", "1brc /dev/null"])(
    "%s writes between its neighbours",
    (command) => {
      const { log } = shell(`{ echo first; millrace ${command} -o /dev/stdout; echo last; } >log`, SORTED);
      expect(log).toMatch(/^first\n.+\nlast\n$/s);
    },
  );

  test("rejects are appended, beside the messages", () => {
    const { log } = shell("millrace sort a.csv --by k --rejects /dev/stderr 2>>log", WITH_BAD_RECORD);
    expect(log).toBe("before\nk,v\nc,3,3\nmillrace: skipped 1 bad record, kept in /dev/stderr\n");
  });

  test("one that is open for reading is an error, and its file is kept", () => {
    expect(shell("millrace sort a.csv -o /dev/stdin <log")).toMatchObject({ status: 1, log: "before\n" });
  });

  test("a socket, which is what Node gives its children, is written", () => {
    expect(millrace(["sort", scratchFile(UNSORTED), "--by", "k", "-o", "/dev/stdout"]).stdout).toBe(SORTED);
  });

  test("the library leaves it open", async () => {
    const log = scratchFile("before\n", "log");
    const descriptor = openSync(log, "a");
    await sortFiles(scratchFile(UNSORTED), { by: "k", output: `/dev/fd/${descriptor}` });
    writeSync(descriptor, "after\n");
    closeSync(descriptor);
    expect(textOf(log)).toBe(`before\n${SORTED}after\n`);
  });

  test("a last write to standard output that only partly fits is an error", () => {
    const { status, stderr } = shell("ulimit -f 1; millrace generate logs --rows 100 >log");
    expect([status, stderr]).toEqual([1, expect.stringContaining("file too large")]);
  });
});

test("a link to a file that is yet to be made stays a link", async () => {
  const folder = scratchFolder();
  const output = join(folder, "latest.csv");
  symlinkSync("today.csv", output);
  await sortFiles(scratchFile(UNSORTED), { by: "k", output });
  expect([readlinkSync(output), textOf(join(folder, "today.csv"))]).toEqual(["today.csv", SORTED]);
});

test("a read-only file is not replaced", async () => {
  const [input, target] = [scratchFile(WITH_BAD_RECORD), scratchFile("kept\n")];
  chmodSync(target, 0o444);
  const refusal = { status: 1, stderr: `millrace: cannot write ${target}: it is read-only\n` };
  expect(millrace(["sort", input, "-o", target])).toMatchObject(refusal);
  const output = join(dirname(target), "out.csv");
  await expect(sortFiles(input, { output, rejects: target })).rejects.toMatchObject({ code: "FORBIDDEN" });
  expect([textOf(target), existsSync(output)]).toEqual(["kept\n", false]);
});

describe("rejects are no more open than the inputs", () => {
  test.each([
    [[0o600], "600"],
    [[0o640], "600"],
    [[0o644, 0o600], "600"],
    [[0o444], "644"],
  ])("of modes %j", async (modes, expected) => {
    const inputs = modes.map((mode) => {
      const path = scratchFile(WITH_BAD_RECORD);
      chmodSync(path, mode);
      return path;
    });
    for (const call of [sortFiles, mergeFiles, writeAggregate]) {
      const rejects = scratchFile("old\n");
      chmodSync(rejects, 0o666);
      await call(inputs, { by: "k", output: join(scratchFolder(), "out.csv"), rejects });
      expect(modeOf(rejects)).toBe(expected);
    }
  });

  test.each([
    ["chmod 644 a.csv; umask 022", "a.csv", "644"],
    ["chmod 644 a.csv; umask 077", "a.csv", "600"],
    ["chmod 600 a.csv; umask 022", "a.csv", "600"],
    ["chmod 600 a.csv; umask 022", "<a.csv", "600"],
  ])("in a new file, after %s, from %s", (setup, input, expected) => {
    const script = `${setup}; millrace agg --by k --rejects bad.csv ${input}; stat -c %a bad.csv >log`;
    expect(shell(script, WITH_BAD_RECORD).log).toBe(`${expected}\n`);
  });
});

describe.skipIf(process.getuid?.() !== 0)("the owner of a replaced file, which only root can set up", () => {
  function ownedFile(uid, gid, mode) {
    const path = scratchFile(UNSORTED);
    chmodSync(dirname(path), 0o777);
    chownSync(path, uid, gid);
    chmodSync(path, mode);
    return path;
  }

  /** The user gets a copy of the package, since the checkout may be closed to them. */
  function sortAsUser(path) {
    const copy = scratchFolder();
    cpSync(dirname(CLI), copy, { recursive: true });
    chmodSync(copy, 0o755);
    const preload = join(copy, "become-user.cjs");
    writeFileSync(preload, `process.setgroups([${GROUP}]); process.setgid(${USER}); process.setuid(${USER});`);
    const args = ["-r", preload, join(copy, "cli.cjs"), "sort", path, "--by", "k", "-o", path];
    return spawnSync(process.execPath, args, { encoding: "utf8", cwd: copy });
  }

  test("is kept by root", async () => {
    const path = ownedFile(USER, GROUP, 0o640);
    await sortFiles(path, { by: "k", output: path });
    expect(statSync(path)).toMatchObject({ uid: USER, gid: GROUP });
    expect([modeOf(path), textOf(path)]).toEqual(["640", SORTED]);
  });

  test("keeps its group, when that is not the user's first", () => {
    const path = ownedFile(USER, GROUP, 0o640);
    expect(sortAsUser(path).status).toBe(0);
    expect([statSync(path).gid, modeOf(path), textOf(path)]).toEqual([GROUP, "640", SORTED]);
  });

  test.each([
    [OTHER, GROUP, 0o660, "owner and group could not be kept"],
    [USER, OTHER, 0o640, "owner and group could not be kept"],
    [OTHER, OTHER, 0o644, "permission denied"],
  ])("is not taken from %i:%i", (uid, gid, mode, reason) => {
    const path = ownedFile(uid, gid, mode);
    expect(sortAsUser(path)).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
    expect([textOf(path), readdirSync(dirname(path))]).toEqual([UNSORTED, ["input.csv"]]);
  });
});
