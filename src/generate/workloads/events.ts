import { makeNames, makeWords } from "../names.js";
import { type Random, weighted } from "../random.js";
import { asBytes } from "../text-builder.js";
import { spreadOver, writeIsoTime } from "../times.js";
import type { Workload } from "../workload.js";

const USER_COUNT = 200_000;
const EXTRA_KEY_COUNT = 40;
const LEVELS = weighted({ info: 76, debug: 12, warn: 8, error: 4 });
const PLANS = weighted({ free: 7, pro: 2, enterprise: 1 });
const METHODS = weighted({ GET: 7, POST: 2, DELETE: 1 });
const STATUSES = weighted({ 200: 16, 201: 1, 404: 2, 500: 1 });
/** These are JSON text, in which each `*` stands for a word. */
const MESSAGES = [
  "request completed",
  "cache miss for *",
  "user opened * from *",
  "timeout while waiting for *",
  'search for \\"* *\\" gave no results',
  "saved C:\\\\Users\\\\*\\\\*.txt",
  "retrying * after a timeout:\\tattempt 2 of 5",
  "paiement refusé pour *",
  "* の更新が完了しました",
  "caf\\u00e9 * sent a gift 🎁",
].map(asBytes);

/** A week of an application's events, in which few lines have the same keys as the line before. */
export const events: Workload = {
  syntax: "jsonl",
  delimiter: "\n",
  columns: ["time", "level", "service", "user.id", "user.plan", "request_id", "message", "ms"],
  rowBytes: 1200,
  prepare(fixed, rowCount) {
    const timeOf = spreadOver(7, rowCount);
    const words = makeWords(fixed, 2000, 3, 10);
    const [services, tags] = [words.slice(0, 24), words.slice(24, 84)];
    const cities = makeNames(fixed, 300, () => 5 + fixed.below(8));
    const messages = Array.from({ length: 20_000 }, () =>
      fixed.pick(MESSAGES).replaceAll("*", () => fixed.pick(words)),
    );
    const stacks = Array.from({ length: 200 }, () => makeStack(fixed, words));
    const extraKeys = makeWords(fixed, EXTRA_KEY_COUNT, 8, 14);
    return (out, random, row) => {
      const level = random.pick(LEVELS);
      const user = random.skewedBelow(USER_COUNT);
      writeIsoTime(out.text('{"time":"'), timeOf(row)).text('","level":"').text(level);
      out.text('","service":"').text(random.pickSkewed(services));
      out
        .text('","user":{"id":"u')
        .integer(user)
        .text('","plan":"')
        .text(PLANS[user % PLANS.length])
        .text('"');
      if (random.chance(0.25))
        out
          .text(',"geo":{"city":"')
          .text(cities[user % cities.length])
          .text('"}');
      out.text("}");
      if (random.chance(0.55)) {
        out.text(',"http":{"method":"').text(random.pick(METHODS));
        out.text('","path":"/').text(random.pickSkewed(words)).text("/").integer(random.skewedBelow(100_000));
        out.text('","status":').text(random.pick(STATUSES)).text("}");
      }
      out.text(',"request_id":').integer(random.below(2 ** 30));
      out.text(',"message":"').text(random.pickSkewed(messages)).text('"');
      if (random.chance(0.6)) {
        out.text(',"tags":[');
        for (let left = random.below(4); left > 0; left--)
          out
            .text('"')
            .text(random.pickSkewed(tags))
            .text(left > 1 ? '",' : '"');
        out.text("]");
      }
      // Each step is less than a full turn, so the second key is never the first.
      for (let left = random.below(3), key = random.below(EXTRA_KEY_COUNT); left > 0; left--) {
        out.text(',"').text(extraKeys[key]).text('":');
        if (key % 3 === 0) out.integer(random.skewedBelow(1_000_000));
        else if (key % 3 === 1) out.text('"').text(random.pick(words)).text('"');
        else out.text(random.pick(["true", "false", "null"]));
        key = (key + 1 + random.below(EXTRA_KEY_COUNT - 1)) % EXTRA_KEY_COUNT;
      }
      out.text(',"ms":').amount(20 + random.below(2000) + random.skewedBelow(1 + random.skewedBelow(500_000)));
      if (level === "error" && random.chance(0.5)) out.text(',"error":{"stack":"').text(random.pick(stacks)).text('"}');
      out.text("}\n");
    };
  },
};

/** A stack trace of three to ten frames, as JSON text. */
function makeStack(random: Random, words: string[]): string {
  const word = (): string => random.pick(words);
  const frame = (): string =>
    `\\n    at ${word()} (/app/${word()}/${word()}.js:${random.below(900)}:${random.below(80)})`;
  return `Error: cannot read \\"${word()}\\"${Array.from({ length: 3 + random.below(8) }, frame).join("")}`;
}
