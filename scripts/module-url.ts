// CommonJS has no `import.meta.url`, so the command's bundle gets this in its place.
import { pathToFileURL } from "node:url";

const moduleUrl = pathToFileURL(__filename).href;

export { moduleUrl as "import.meta.url" };
