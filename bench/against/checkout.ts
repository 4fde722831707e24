import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { DATA, shell } from "../files/support.js";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
/** The suites and all that they import, other than packages. */
const SUITE_FOLDERS = ["bench", "examples", "test/support"];

/** Builds a commit, once, and puts the working tree's suites beside it, so that only the package differs. */
export function checkOut(revision: string): { folder: string; commit: string } {
  const args = ["rev-parse", "--verify", "--short=12", "--end-of-options", `${revision}^{commit}`];
  const commit = execFileSync("git", args, { cwd: ROOT, encoding: "utf8" }).trim();
  const folder = join(DATA, "commits", commit);
  const builtMark = join(folder, ".built");
  if (!existsSync(builtMark)) {
    console.log(`Building ${commit} in ${folder}`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    shell(
      'git -C "$1" archive "$2" | tar -x -C "$3" && cd "$3" && npm ci --silent --no-audit --no-fund',
      ROOT,
      commit,
      folder,
    );
    writeFileSync(builtMark, "");
  }
  for (const name of SUITE_FOLDERS) {
    rmSync(join(folder, name), { recursive: true, force: true });
    cpSync(join(ROOT, name), join(folder, name), {
      recursive: true,
      filter: (path) => basename(path) !== "node_modules",
    });
  }
  linkPackages(folder);
  return { folder, commit };
}

/** The peers are the working tree's, and `millrace` is the commit's. */
function linkPackages(folder: string): void {
  const [from, to] = [ROOT, folder].map((root) => join(root, "bench/node_modules"));
  mkdirSync(to);
  for (const name of readdirSync(from).filter((name) => !name.startsWith(".")))
    symlinkSync(name === "millrace" ? folder : join(from, name), join(to, name));
}
