// The manual must stay true to the product: its code type-checks, its commands exist, and its links lead somewhere.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { withFunctionTables } from "../scripts/write-function-tables.js";
import { millrace } from "./support/cli.js";
import { scratchFolder } from "./support/scratch.js";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({ path, text: readFileSync(join(ROOT, path), "utf8") }));

function blocksOf(languages) {
  return PAGES.flatMap(({ path, text }) =>
    [...text.matchAll(/^```(\w+)\n(.*?)^```/gms)]
      .filter(([, language]) => languages.includes(language))
      .map(([, , code], place) => ({ name: `${path.replace(/\W/g, "-")}-${place}`, code })),
  );
}

test("every snippet type-checks against the built package", () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/millrace"));
  const blocks = blocksOf(["ts", "js"]);
  for (const { name, code } of blocks) writeFileSync(join(folder, `${name}.mts`), `${code}\nexport {};`);
  const compilerOptions = { module: "nodenext", target: "esnext", noEmit: true, skipLibCheck: true, strict: false };
  const typeRoots = [join(ROOT, "node_modules/@types")];
  writeFileSync(
    join(folder, "tsconfig.json"),
    JSON.stringify({ compilerOptions: { ...compilerOptions, types: ["node"], typeRoots } }),
  );
  const { stdout, stderr } = spawnSync("npx", ["tsc", "--pretty", "false", "-p", folder], {
    cwd: ROOT,
    encoding: "utf8",
  });
  // A snippet may use names and files that it leaves to the reader.
  const isLeftToReader = /TS(2304|2552|18004):|TS2307: Cannot find module '(?!millrace)/;
  const errors = stdout.split("\n").filter((line) => line.includes("error TS"));
  expect(stderr).toBe("");
  expect(errors.filter((line) => !isLeftToReader.test(line))).toEqual([]);
  expect(errors.length).toBeGreaterThan(0);
});

test("every command line uses options that its command has", () => {
  const lines = blocksOf(["sh", "console"]).flatMap(({ code }) => code.replaceAll("\\\n", " ").split(/[\n|]/));
  const calls = lines.flatMap((line) => {
    const [, command, rest] = /\bmillrace ((?:store )?\w+)(.*)/.exec(line.replace(/'[^']*'|"[^"]*"| #.*/g, "")) ?? [];
    return command ? [{ command, flags: rest.match(/(?<= )--?[a-z][a-z-]*/g) ?? [] }] : [];
  });
  expect(calls.length).toBeGreaterThan(20);
  for (const command of new Set(calls.map((call) => call.command))) {
    const help = millrace([...command.split(" "), "--help"]).stdout;
    expect(help).toContain(`Usage: millrace ${command}`);
    const used = calls.filter((call) => call.command === command).flatMap(({ flags }) => flags);
    expect(help.match(/--?[a-z][a-z-]*/g), command).toEqual(expect.arrayContaining(used));
  }
});

test("every link within the project leads to a file, and the README lists every page", () => {
  const links = PAGES.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => join(dirname(path), target)),
  );
  expect(links.filter((link) => !existsSync(join(ROOT, link)))).toEqual([]);
  for (const { path } of PAGES.slice(1)) expect(PAGES[0].text).toContain(`(${path})`);
});

test("the tables of functions and statistics are those of the source", () => {
  const { text } = PAGES.find(({ path }) => path === "docs/expressions.md");
  expect(text, "run npx tsx scripts/write-function-tables.ts").toBe(withFunctionTables(text));
});
