import { readFile } from "node:fs/promises";
import { type Plugin, transform } from "esbuild";

/** Properties of objects that never leave src/merge, and of no built-in that it uses. */
const PRIVATE_NAMES =
  "advance batch batched busy check ends finish flush follow gather id keys last left load reach replace run shift slots taken topUp whole";

const mangleCache = Object.fromEntries(
  PRIVATE_NAMES.split(" ").map((name, place) => [name, (place + 10).toString(36)]),
);
const mangleProps = new RegExp(`^(${PRIVATE_NAMES.replaceAll(" ", "|")})$`);

/** `millrace/merge` goes to browsers, and a user's minifier cannot know which properties it may shorten. */
export const shortMergeNames: Plugin = {
  name: "short-merge-names",
  setup(build) {
    build.onLoad({ filter: /src[\\/]merge[\\/][\w-]+\.ts$/ }, async ({ path }) => {
      const { code } = await transform(await readFile(path), {
        loader: "ts",
        mangleProps,
        mangleCache,
        define: { "Number.NaN": "NaN" },
      });
      return { contents: code };
    });
  },
};
