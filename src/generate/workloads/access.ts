import { makeWords } from "../names.js";
import { type Random, weighted } from "../random.js";
import type { TextBuilder } from "../text-builder.js";
import { spreadOver, timeWriter } from "../times.js";
import type { Workload } from "../workload.js";

const CLIENT_COUNT = 400_000;
const METHODS = weighted({ GET: 86, POST: 10, HEAD: 2, PUT: 1, DELETE: 1 });
const PROTOCOLS = weighted({ "HTTP/1.1": 7, "HTTP/2.0": 3 });
const STATUSES = weighted({
  200: 156,
  206: 2,
  301: 5,
  302: 6,
  304: 14,
  400: 1,
  403: 2,
  404: 10,
  500: 2,
  502: 1,
  503: 1,
});
const EXTENSIONS = ["", ".html", ".js", ".css", ".png"];
const SYSTEMS = ["Windows NT 10.0; Win64; x64", "X11; Linux x86_64", "Macintosh", "Android 15; Mobile", "iPhone"];
const BROWSERS = ["Chrome", "Firefox", "Safari"];
const TOOLS = ["curl", "okhttp", "python-requests", "Go-http-client"];

const writeLogTime = timeWriter((date) => {
  const [, day, month, year] = date.toUTCString().split(" ");
  return `${day}/${month}/${year}:`;
});

/** A week of a web server's log, in the combined format. */
export const access: Workload = {
  syntax: "lines",
  delimiter: "\n",
  columns: ["line"],
  rowBytes: 320,
  prepare(fixed, rowCount) {
    const timeOf = spreadOver(7, rowCount);
    const words = makeWords(fixed, 3000, 3, 10);
    const paths = makePaths(fixed, words);
    const agents = Array.from({ length: 500 }, () => makeAgent(fixed));
    const firstAddress = fixed.below(2 ** 32);
    return (out, random, row) => {
      const client = random.skewedBelow(CLIENT_COUNT);
      const status = random.pick(STATUSES);
      // An odd factor scatters the clients, and gives no two the same address.
      writeAddress(out, (firstAddress + Math.imul(client, 0x9e3779b1)) | 0);
      out.text(" - ").text(client % 25 === 24 ? words[client % words.length] : "-");
      writeLogTime(out.text(" ["), timeOf(row)).text(' +0000] "');
      out.text(random.pick(METHODS)).text(" ").text(random.pickSkewed(paths));
      if (random.chance(0.15)) out.text("?q=").text(random.pick(words)).text("&page=").integer(random.skewedBelow(50));
      out.text(" ").text(random.pick(PROTOCOLS)).text('" ').text(status).text(" ");
      out.integer(status === "304" ? 0 : 120 + random.skewedBelow(status === "200" ? 200_000 : 2000));
      if (random.chance(0.4)) out.text(' "https://example.com').text(random.pickSkewed(paths));
      else out.text(' "-');
      out
        .text('" "')
        .text(agents[client % agents.length])
        .text('"\n');
    };
  },
};

/** The first is the home page, and the others lie in forty sections. */
function makePaths(random: Random, words: string[]): string[] {
  const sections = words.slice(0, 40);
  const paths = Array.from({ length: 20_000 }, () => {
    const rest = Array.from({ length: 1 + random.skewedBelow(3) }, () => random.pick(words));
    return `/${random.pickSkewed(sections)}/${rest.join("/")}${random.pickSkewed(EXTENSIONS)}`;
  });
  return ["/", ...paths];
}

function makeAgent(random: Random): string {
  if (random.chance(0.2)) return `${random.pick(TOOLS)}/${1 + random.below(8)}.${random.below(30)}`;
  return `Mozilla/5.0 (${random.pickSkewed(SYSTEMS)}) ${random.pickSkewed(BROWSERS)}/${90 + random.below(50)}.0`;
}

function writeAddress(out: TextBuilder, address: number): void {
  out.integer(address >>> 24);
  for (let shift = 16; shift >= 0; shift -= 8) out.text(".").integer((address >>> shift) & 255);
}
