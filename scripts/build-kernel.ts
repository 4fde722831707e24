import { mkdirSync, writeFileSync } from "node:fs";
import asc from "assemblyscript/asc";

/**
 * Compiles the kernel, and gives the host the types of its exports. A checked kernel traps on a failed assertion or an
 * index out of bounds.
 */
export async function buildKernel(isChecked: boolean): Promise<void> {
  const files = new Map<string, string | Uint8Array>();
  const { error } = await asc.main(["--target", isChecked ? "checked" : "release", "--bindings", "raw"], {
    stdout: process.stdout,
    stderr: process.stderr,
    writeFile: (name, contents) => void files.set(name.slice(name.lastIndexOf("kernel.")), contents),
  });
  if (error) throw error;
  mkdirSync("dist", { recursive: true });
  writeFileSync("dist/kernel.wasm", files.get("kernel.wasm") as Uint8Array);
  const functions = String(files.get("kernel.d.ts")).matchAll(/export function (.*;)/g);
  const members = [...functions].map(([, signature]) => `  ${signature}\n`).join("");
  writeFileSync(
    "src/kernel/exports.ts",
    `// Made by the build, from kernel/exports.\nexport interface KernelExports {\n${members}}\n`,
  );
}
