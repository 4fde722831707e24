import { isUtf8 } from "node:buffer";
import { MillraceError } from "../common/errors.js";
import { escapeControls } from "../common/escape-controls.js";
import type { StoredEvent, TopicInfo } from "../store/index.js";

const LF = 0x0a;
const TOPIC_COLUMNS = ["topic", "count", "firstId", "lastId", "firstTime", "lastTime"] as const;

/** An event a line. An event that would pass for two ends the output, with a refusal to report after it. */
export function formatEvents(
  events: StoredEvent[],
  meta: boolean | undefined,
  isTerminal: boolean,
): { output: Buffer | string; refusal?: MillraceError } {
  if (meta || isTerminal)
    return { output: joinLines(events.map(meta ? withMeta : ({ data }) => data.toString()), isTerminal) };

  const output = Buffer.allocUnsafe(events.reduce((size, { data }) => size + data.length + 1, 0));
  let end = 0;
  for (const { topic, id, data } of events) {
    if (data.includes(LF)) {
      const message = `event ${id} of topic "${topic}" holds a line break: read it with --meta`;
      return { output: output.subarray(0, end), refusal: new MillraceError("BAD_RECORD", message) };
    }
    output.set(data, end);
    end += data.length;
    output[end++] = LF;
  }
  return { output };
}

/** JSON Lines; or else a table on a terminal, and tab-separated values elsewhere. */
export function formatTopics(topics: TopicInfo[], json: boolean | undefined, isTerminal: boolean): string {
  const records = topics.map((info) => ({
    ...info,
    firstTime: isoTime(info.firstTime),
    lastTime: isoTime(info.lastTime),
  }));
  if (json)
    return joinLines(
      records.map((record) => JSON.stringify(record)),
      isTerminal,
    );

  const cells = records.map((record) => TOPIC_COLUMNS.map((column) => escapeControls(String(record[column] ?? ""))));
  const rows: (readonly string[])[] = [TOPIC_COLUMNS, ...cells];
  if (!isTerminal)
    return joinLines(
      rows.map((row) => row.join("\t")),
      false,
    );
  const widths = TOPIC_COLUMNS.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column].length), 0));
  return joinLines(
    rows.map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column]))
        .join("  ")
        .trimEnd(),
    ),
    false,
  );
}

function joinLines(lines: string[], escaped: boolean): string {
  return lines.map((line) => `${escaped ? escapeControls(line) : line}\n`).join("");
}

function withMeta({ topic, id, time, data }: StoredEvent): string {
  return `{"topic":${JSON.stringify(topic)},"id":${id},"time":"${isoTime(time)}",${payload(data)}}`;
}

function payload(data: Buffer): string {
  if (!isUtf8(data)) return `"base64":"${data.toString("base64")}"`;
  const text = data.toString();
  // JSON goes in as it was written, so that long numbers keep their digits. Its line breaks lie between its values.
  return isJsonContainer(text) ? `"data":${text.replace(/[\r\n]/g, " ")}` : `"data":${JSON.stringify(text)}`;
}

function isJsonContainer(text: string): boolean {
  if (!/^\s*[[{]/.test(text)) return false;
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function isoTime(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}
