// Draws docs/speed.svg from the latest outcome of each headline race.
import { writeFileSync } from "node:fs";
import type { Outcome } from "./harness.js";

/** The everyday jobs, and then 1BRC. */
const HEADLINES = [
  "trips by code",
  "trips by day",
  "trips under four filters",
  "trips median by two keys",
  "events mean by two keys",
  "events distinct users",
  "events p99 under contains",
  "access sum by status",
  "access count by client",
  "readings by sensor",
  "groups distinct values",
  "groups in 2000 files",
  "stations",
];
const [WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW_HEIGHT, TOP] = [760, 190, 400, 26, 40];

export function drawChart(latest: Record<string, Outcome>): void {
  const outcomes = HEADLINES.map((name) => latest[name] ?? missing(name));
  const unit = BAR_WIDTH / Math.max(...outcomes.map(({ ratio }) => ratio));
  const height = TOP + outcomes.length * ROW_HEIGHT + 10;
  const rows = outcomes.map(({ name, ratio, fastestPeer }, place) => {
    const [y, end] = [TOP + place * ROW_HEIGHT, Math.round(ratio * unit)];
    return `<text x="${LABEL_WIDTH - 8}" y="${y + 14}" text-anchor="end">${name}</text>
<rect x="${LABEL_WIDTH}" y="${y}" width="${end}" height="19" fill="#2f7fc1"/>
<text x="${LABEL_WIDTH + end + 6}" y="${y + 14}">${ratio.toFixed(1)}x ${fastestPeer.split(" ")[0]}</text>`;
  });
  const peerLine = LABEL_WIDTH + Math.round(unit);
  writeFileSync(
    new URL("../docs/speed.svg", import.meta.url),
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="13">
<rect width="${WIDTH}" height="${height}" fill="#fff"/>
<text x="${LABEL_WIDTH}" y="24" font-weight="bold">Speed beside the fastest peer, which is the dashed line</text>
${rows.join("\n")}
<path d="M${peerLine} ${TOP - 4}V${height - 12}" stroke="#000" stroke-dasharray="3"/>
</svg>
`,
  );
}

function missing(name: string): never {
  throw new Error(`the chart needs the race "${name}": run its suite first`);
}
