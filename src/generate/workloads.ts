// Made-up inputs, shaped like the data that people group and sort.
import type { Dialect } from "../records/dialect.js";
import type { Random } from "./random.js";
import { asBytes, type TextBuilder } from "./text-builder.js";

export type RowWriter = (out: TextBuilder, random: Random, row: number) => void;

export interface Workload extends Pick<Dialect, "syntax" | "delimiter"> {
  columns: string[];
  /** What ends the header, if there is one. */
  headerEnd?: string;
  /** No row is longer. */
  rowBytes: number;
  /** `random` gives the same numbers for every part of one file. */
  prepare(random: Random, rowCount: number): RowWriter;
}

const CONSONANTS = "bdfghjklmnprstvz";
const VOWELS = [..."aaaaeeeeiiiooouuaaaaeeeeiiiooouuaaaaeeeeiiiooouuaaaaeeeeiiiooouu", "é", "ü", "ā"];
const FIRST_DAY_MS = Date.UTC(2026, 2, 1);
const DAY_MS = 86_400_000;

/** Different names, of `length()` bytes or one fewer. */
function makeNames(random: Random, count: number, length: () => number): string[] {
  const names = new Set<string>();
  while (names.size < count) {
    const bytes = length();
    let name = random.pick(CONSONANTS).toUpperCase();
    for (let place = 1; name.length < bytes; place++) {
      const letter =
        place % 2
          ? random.pick(VOWELS)
          : random.below(12) === 0 && name.length < bytes - 2
            ? " "
            : random.pick(CONSONANTS);
      if (name.length + asBytes(letter).length > bytes) break;
      name += asBytes(letter);
    }
    names.add(name);
  }
  return [...names];
}

function stations(count: number, length: (random: Random) => number): Workload {
  return {
    syntax: "delimited",
    delimiter: ";",
    columns: ["name", "value"],
    rowBytes: 108,
    prepare(fixed) {
      const names = makeNames(fixed, count, () => Math.floor(length(fixed))).map((name) => `${name};`);
      const means = names.map(() => fixed.bell() * 90 + 180);
      return (out, random) => {
        const station = random.below(count);
        out
          .text(names[station])
          .decimal(Math.round(means[station] + random.bell() * 100), 1)
          .text("\n");
      };
    },
  };
}

/** Writes ISO times, to the millisecond, that are `ms` after the first day's start. */
function clock(): (out: TextBuilder, ms: number) => TextBuilder {
  const dates: string[] = [];
  return (out, ms) => {
    const day = Math.floor(ms / DAY_MS);
    const rest = ms - day * DAY_MS;
    dates[day] ??= new Date(FIRST_DAY_MS + day * DAY_MS).toISOString().slice(0, 11);
    out
      .text(dates[day])
      .integer(Math.floor(rest / 3_600_000), 2)
      .text(":");
    return out
      .integer(Math.floor(rest / 60_000) % 60, 2)
      .text(":")
      .integer(Math.floor(rest / 1000) % 60, 2)
      .text(".")
      .integer(rest % 1000, 3)
      .text("Z");
  };
}

function makeRoutes(random: Random): string[] {
  const name = (): number => 4 + random.below(9);
  return makeNames(random, 2000, name).map(
    (word) => `/api/v${1 + random.below(2)}/${word.replaceAll(" ", "-").replace(/^./, (first) => first.toLowerCase())}`,
  );
}

export const WORKLOADS = {
  /** The One Billion Row Challenge: names average eight bytes, and a few pass sixteen. */
  stations: stations(413, (random) => 4 + random.fraction() * 6 + random.fraction() ** 12 * 17),
  /** Its harder variant: most names are short, and some reach 100 bytes. */
  "stations-10k": stations(10_000, (random) =>
    Math.min(4 + random.fraction() * 4 + 2500 * (random.fraction() - 0.372) ** 7, 100),
  ),

  /** The group-by table of db-benchmark. */
  groups: {
    syntax: "delimited",
    delimiter: ",",
    columns: ["id1", "id2", "id3", "id4", "id5", "id6", "v1", "v2", "v3"],
    headerEnd: "\n",
    rowBytes: 72,
    prepare(_, rowCount) {
      const many = Math.min(Math.max(Math.floor(rowCount / 100), 1), 2 ** 30);
      return (out, random) => {
        out
          .text("id")
          .integer(1 + random.below(100), 3)
          .text(",id")
          .integer(1 + random.below(100), 3);
        out
          .text(",id")
          .integer(1 + random.below(many), 10)
          .text(",")
          .integer(1 + random.below(100));
        out
          .text(",")
          .integer(1 + random.below(100))
          .text(",")
          .integer(1 + random.below(many));
        out
          .text(",")
          .integer(1 + random.below(5))
          .text(",")
          .integer(1 + random.below(15));
        out.text(",").decimal(random.below(100_000_000), 6).text("\n");
      };
    },
  },

  /** CRLF, with commas, quotes and line breaks inside quoted fields. */
  orders: {
    syntax: "delimited",
    delimiter: ",",
    columns: ["id", "customer", "region", "sku", "quantity", "amount", "note"],
    headerEnd: "\r\n",
    rowBytes: 160,
    prepare(fixed) {
      const words = makeNames(fixed, 5000, () => 4 + fixed.below(6));
      const regions = words.slice(0, 50).map((word, index) => (index % 5 === 0 ? `"${word}, North"` : word));
      const notes = [
        "",
        "",
        "gift wrap",
        "leave at the door",
        '"fragile, keep dry"',
        '"the ""blue"" one"',
        '"call first,\r\nthen ring"',
        "paid by card",
      ];
      return (out, random, row) => {
        out
          .integer((row % 2 ** 30) + 1)
          .text(',"')
          .text(random.pick(words))
          .text(", ")
          .text(random.pick(words))
          .text('",');
        out
          .text(random.pick(regions))
          .text(",SKU-")
          .integer(random.below(20_000), 5)
          .text(",")
          .integer(1 + random.below(20));
        out
          .text(",")
          .decimal(99 + random.below(100_000), 2)
          .text(",")
          .text(random.pick(notes))
          .text("\r\n");
      };
    },
  },

  /** Nested JSON Lines from a web server; one in twenty has an error too. */
  requests: {
    syntax: "jsonl",
    delimiter: "\n",
    columns: ["time", "req.method", "req.path", "res.status", "ms", "error"],
    rowBytes: 240,
    prepare(fixed) {
      const [routes, time] = [makeRoutes(fixed), clock()];
      return (out, random, row) => {
        const hasFailed = random.below(20) === 0;
        time(out.text('{"time":"'), row * 50 + random.below(50));
        out
          .text('","req":{"method":"')
          .text(random.below(4) ? "GET" : "POST")
          .text('","path":"')
          .text(random.pick(routes));
        out
          .text('"},"res":{"status":')
          .integer(hasFailed ? 500 + random.below(4) : 200)
          .text('},"ms":');
        out
          .decimal(Math.floor(10 + random.fraction() ** 4 * 20_000), 1)
          .text(hasFailed ? ',"error":"upstream \\"db\\" timed out"}\n' : "}\n");
      };
    },
  },

  /** Plain lines in time order. */
  logs: {
    syntax: "lines",
    delimiter: "\n",
    columns: ["line"],
    rowBytes: 120,
    prepare(fixed) {
      const [routes, time] = [makeRoutes(fixed), clock()];
      return (out, random, row) => {
        time(out, row * 100 + random.below(100))
          .text(random.below(10) ? " INFO worker-" : " WARN worker-")
          .integer(random.below(32));
        out.text(" GET ").text(random.pick(routes)).text(" ").integer(random.below(900)).text("ms\n");
      };
    },
  },
} satisfies Record<string, Workload>;

export type WorkloadName = keyof typeof WORKLOADS;
