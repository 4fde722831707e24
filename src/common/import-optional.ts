import { MillraceError } from "./errors.js";

/** Loads an optional peer dependency, as in `importOptional("pg", () => import("pg"))`. */
export async function importOptional<Module>(packages: string, load: () => Promise<Module>): Promise<Module> {
  try {
    return await load();
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new MillraceError("MISSING_DEPENDENCY", `this needs an optional package: npm install ${packages}`, { cause });
  }
}
