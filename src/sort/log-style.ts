import { MillraceError } from "../common/errors.js";
import { useDialect } from "../records/dialect.js";
import type { Source } from "../records/input/source.js";
import { Kernel } from "../records/kernel/kernel.js";
import type { InputFormat, ReadSettings } from "../records/options.js";
import type { ReadPlan } from "../records/plan.js";
import { formatOfName } from "../records/sniff/syntax.js";

export interface LogStyle {
  place: number;
  /** Whether most of its times have a zone or an offset. */
  hasOffsets: boolean;
}

export const NO_LOG: LogStyle = { place: 0, hasOffsets: true };

/** The TimePlace enum of kernel/sort/log-time.ts. A stricter place wins although it finds a time in fewer lines. */
const PLACES = [
  { place: 3, weight: 1 },
  { place: 2, weight: 2 },
  { place: 1, weight: 4 },
];
const HEAD_BYTES = [2048, 65_536];
const ENOUGH_LINES = 8;
const FIRST_CLOCK = /\d:\d\d:\d\d(?:[.,]\d+)?(?: [AP]M)?(?: (AST|BST|CST|GST|IST)\b)?/;

/** Logs are plain lines, whatever commas or JSON they hold, unless all their names say otherwise. */
export function formatOfLogs(sources: Source[], { inputFormat, delimiter }: ReadSettings): InputFormat | undefined {
  if (inputFormat !== undefined || delimiter !== undefined) return inputFormat;
  const named = new Set(sources.map(({ name }) => formatOfName(name)));
  return (named.size === 1 && [...named][0]) || "lines";
}

/** Finds where each log's lines have their time, from its head. */
export async function findLogStyles(sources: Source[], { inputs, timezone }: ReadPlan): Promise<LogStyle[]> {
  const kernel = new Kernel();
  const styles: LogStyle[] = [];
  for (const [index, { name, dialect, start }] of inputs.entries()) {
    let best = { place: PLACES[0].place, score: 0, count: 0, offsetCount: 0 };
    for (const length of HEAD_BYTES) {
      const head = (await sources[index].head(start + length)).subarray(start);
      if (timezone === "UTC") checkZoneIsClear(name, head);
      useDialect(kernel, dialect);
      for (const { place, weight } of PLACES) {
        const text = kernel.put(head);
        const count = kernel.call.countTimes(...text, place, false);
        if (count * weight <= best.score) continue;
        best = { place, score: count * weight, count, offsetCount: kernel.call.countTimes(...text, place, true) };
      }
      if (best.count >= ENOUGH_LINES || head.length < length) break;
    }
    styles.push({ place: best.place, hasOffsets: 2 * best.offsetCount > best.count || best.count === 0 });
  }
  kernel.release();
  return styles;
}

/** The kernel does not read an abbreviation that several zones share, so such times are in --timezone. */
function checkZoneIsClear(file: string, head: Buffer): void {
  const zone = FIRST_CLOCK.exec(head.toString("latin1"))?.[1];
  if (!zone) return;
  const message = `${file} has times in ${zone}, which is the name of several zones: give --timezone, as in Europe/London`;
  throw new MillraceError("AMBIGUOUS_INPUT", message, { position: { file } });
}
