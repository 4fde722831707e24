import { MillraceError } from "./errors.js";

/**
 * For an optional peer dependency: `import("pg").catch(explainMissing("pg"))`. Written just so, the import is one
 * that a user's bundler may leave unresolved.
 */
export function explainMissing(packages: string): (cause: unknown) => never {
  return (cause) => {
    // Jest gives the code without its prefix.
    if (!/^(ERR_)?MODULE_NOT_FOUND$/.test((cause as NodeJS.ErrnoException).code ?? "")) throw cause;
    throw new MillraceError("MISSING_DEPENDENCY", `this needs an optional package: npm install ${packages}`, { cause });
  };
}

/** The same for a package whose name is not written in the `import`, which bundlers leave alone. */
export function importOptional<Module>(packages: string, load: () => Promise<Module>): Promise<Module> {
  return load().catch(explainMissing(packages));
}
