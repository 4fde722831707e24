import { MillraceError } from "../../../common/errors.js";
import type { Source } from "../../../io/input/source.js";
import { TimePlace } from "../../../kernel/abi.js";
import type { InputFormat, ReadSettings } from "../../options.js";
import type { LogStyle, TextInput } from "../text-plan.js";
import { useInput } from "../use-input.js";
import type { Probe } from "./probe.js";
import { formatOfName } from "./syntax.js";

/** A stricter place wins although it finds a time in fewer lines. */
const PLACES = [
  { place: TimePlace.Inner, weight: 1 },
  { place: TimePlace.Bare, weight: 2 },
  { place: TimePlace.Leading, weight: 4 },
];
const SAMPLE_BYTES = [2048, 65_536];
const ENOUGH_LINES = 8;
const FIRST_CLOCK = /\d:\d\d:\d\d(?:[.,]\d+)?(?: [AP]M)?(?: (AST|BST|CST|GST|IST)\b)?/;
const OPENING_BRACE = 0x7b;

/**
 * Logs are plain lines, whatever commas or JSON they hold, unless all their names say otherwise. But JSON output would
 * then have each line of JSON inside a string.
 */
export async function formatOfLogs(
  sources: Source[],
  settings: ReadSettings,
  isJsonOutput: boolean,
): Promise<InputFormat | undefined> {
  if (settings.inputFormat !== undefined || settings.delimiter !== undefined) return settings.inputFormat;
  let areJson = isJsonOutput;
  for (const source of sources) areJson &&= ((await source.head(1))[0] ?? OPENING_BRACE) === OPENING_BRACE;
  const named = new Set(sources.map(({ name }) => formatOfName(name)));
  return areJson ? "jsonl" : (named.size === 1 && [...named][0]) || "lines";
}

/** Finds where a log's lines have their time, from its sample. */
export async function findLogStyle(
  { kernel }: Probe,
  source: Source,
  { name, dialect, start }: TextInput,
): Promise<LogStyle> {
  let best = { place: PLACES[0].place, score: 0, count: 0, offsetCount: 0 };
  for (const length of SAMPLE_BYTES) {
    const sample = (await source.head(start + length)).subarray(start);
    if (kernel.program.timezone === "UTC") checkZoneIsClear(name, sample);
    useInput(kernel, { dialect });
    for (const { place, weight } of PLACES) {
      const text = kernel.put(sample);
      const count = kernel.call.countLogTimes(...text, place, false);
      if (count * weight <= best.score) continue;
      best = { place, score: count * weight, count, offsetCount: kernel.call.countLogTimes(...text, place, true) };
    }
    if (best.count >= ENOUGH_LINES || sample.length < length) break;
  }
  return { place: best.place, hasOffsets: 2 * best.offsetCount > best.count || best.count === 0 };
}

/** The kernel does not read an abbreviation that several zones share, so such times are in --timezone. */
function checkZoneIsClear(file: string, sample: Buffer): void {
  const zone = FIRST_CLOCK.exec(sample.toString("latin1"))?.[1];
  if (!zone) return;
  const message = `${file} has times in ${zone}, which is the name of several zones: give --timezone, as in Europe/London`;
  throw new MillraceError("AMBIGUOUS_INPUT", message, { position: { file } });
}
