import { throwIfAborted } from "../../common/errors.js";
import type { Source } from "../../io/input/source.js";
import type { NameHint } from "../../query/query.js";
import type { Dataset, DatasetRequest, SavedForm, ScanRequest } from "../format.js";
import type { ReadSettings } from "../options.js";
import { TextSchema } from "./schema.js";
import { findNumberStyles, givenStyle } from "./sniff/decimal-marks.js";
import { findColumn, jsonPathsOf, type Located, requireColumn, sampledCells } from "./sniff/find-column.js";
import { findLayout } from "./sniff/find-layout.js";
import type { Layout } from "./sniff/layout.js";
import { formatOfLogs } from "./sniff/log-style.js";
import { Probe } from "./sniff/probe.js";
import { findTimeStyle, shareDayOrder } from "./sniff/time-style.js";
import type { DecimalMark, NumberStyle, TextInput } from "./text-plan.js";
import { markKey, TextScan } from "./text-scan.js";
import { parseTimeKey, secondsOf } from "./time-literal.js";
import { recordsEnd } from "./totals-row.js";

// Only for choosing how many threads to start.
const USUAL_COMPRESSION = 5;

/** CSV, JSON Lines and plain lines. The first input that is not empty is the model, by whose names the others are read. */
export class TextDataset implements Dataset {
  readonly sources: Source[];
  readonly settings: ReadSettings;
  /** By `markKey`, the decimal marks that whole columns have proved. */
  readonly provedMarks = new Map<string, DecimalMark>();
  model!: Layout;
  schema!: TextSchema;
  readonly #hints: NameHint[];
  readonly #signal: AbortSignal | undefined;
  /** The layouts of the model and of the empty inputs before it. Keeping every sample would take too much memory. */
  readonly #leading: Layout[] = [];
  readonly #sniffed = new Set<number>();
  #probe: Probe | undefined;

  private constructor(sources: Source[], settings: ReadSettings, hints: NameHint[], signal: AbortSignal | undefined) {
    [this.sources, this.settings, this.#hints, this.#signal] = [sources, settings, hints, signal];
  }

  static async open(
    sources: Source[],
    settings: ReadSettings,
    { hints, signal, logs }: DatasetRequest,
  ): Promise<TextDataset> {
    const inputFormat = logs ? await formatOfLogs(sources, settings, logs.isJsonOutput) : settings.inputFormat;
    const dataset = new TextDataset(sources, { ...settings, inputFormat }, hints, signal);
    const leading = dataset.#leading;
    do leading.push(await dataset.layoutOf(leading.length));
    while (leading.length < sources.length && leading[leading.length - 1].isEmpty);
    dataset.model = leading.find(({ isEmpty }) => !isEmpty) ?? leading[0];
    dataset.schema = new TextSchema(dataset.model, (cells) => dataset.probe.countClasses(cells, settings.datePattern));
    return dataset;
  }

  get probe(): Probe {
    this.#probe ??= new Probe(this.settings.timezone);
    return this.#probe;
  }

  /** Lets the next kernel take over the probe's memory. */
  releaseProbe(): void {
    this.#probe?.kernel.release();
    this.#probe = undefined;
  }

  parseTime(text: string): string | undefined {
    const key = parseTimeKey(this.probe, text, this.settings);
    return key && secondsOf(key);
  }

  async formOf(place?: number): Promise<SavedForm> {
    const { file, dialect, headerBytes } = place === undefined ? this.model : await this.layoutOf(place);
    return { name: file, syntax: dialect.syntax, delimiter: dialect.delimiter, hasHeader: headerBytes !== undefined };
  }

  async layoutOf(place: number, readsValues = true): Promise<Layout> {
    throwIfAborted(this.#signal);
    if (place < this.#leading.length) return this.#leading[place];
    const settings = this.#sniffed.has(place) ? { ...this.settings, onNotice: undefined } : this.settings;
    this.#sniffed.add(place);
    return findLayout(this.sources[place], {
      probe: this.probe,
      settings,
      hints: this.#hints,
      model: this.model,
      readsValues,
    });
  }

  async scan(request: ScanRequest): Promise<TextScan> {
    const columns = request.columns.map(({ text }) => this.schema.byKey(text as string));
    const jsonPaths = columns.map(() => new Map<string, string[]>());
    const inputs: TextInput[] = [];
    let bytes = 0;
    for (const [place, source] of this.sources.entries()) {
      const layout = await this.layoutOf(place, request.numbers.size + request.times.size > 0);
      const isModel = layout === this.model;
      const located = layout.isEmpty
        ? []
        : columns.map((column) => (isModel ? column.located : requireColumn(column.sought, layout)));
      // One name may be spelt as different keys in different inputs.
      for (const [column, found] of located.entries()) {
        for (const keys of jsonPathsOf(found, layout)) jsonPaths[column].set(JSON.stringify(keys), keys);
      }
      inputs.push(await this.#planInput(place, layout, located, request));
      bytes += layout.textBytes ?? (source.stats?.size ?? Infinity) * (source.isSeekable ? 1 : USUAL_COMPRESSION);
    }
    shareDayOrder(inputs.map(({ dialect }) => dialect));
    this.releaseProbe();
    return new TextScan(
      this,
      request,
      inputs,
      jsonPaths.map((paths) => [...paths.values()]),
      bytes,
    );
  }

  async #planInput(number: number, layout: Layout, located: Located[], request: ScanRequest): Promise<TextInput> {
    const source = this.sources[number];
    const { start, firstLine, headerBytes, totals, isEmpty } = layout;
    const times = located.filter((_, column) => request.times.has(request.columns[column].text as string));
    const timeStyle = findTimeStyle(
      this.probe,
      times.flatMap((found) => sampledCells(found, layout)),
      this.settings.dateFormat,
    );
    return {
      number,
      name: source.name,
      path: source.isSeekable ? source.path : undefined,
      version: source.version,
      start,
      end: await recordsEnd(source, start, totals),
      totals,
      firstLine,
      dialect: { ...layout.dialect, ...timeStyle },
      fields: request.columns.map((_, column) => located[column]?.field ?? 0),
      styles: this.#numberStyles(number, layout, located, request),
      headerBytes,
      isEmpty,
      isLikeFirst: isEmpty || this.#isLikeModel(layout),
    };
  }

  #numberStyles(
    input: number,
    layout: Layout,
    located: Located[],
    { columns, numbers }: ScanRequest,
  ): (NumberStyle | undefined)[] {
    const given = givenStyle(layout, this.settings.decimal);
    const places = [...located.keys()].filter((column) => numbers.has(columns[column].text as string));
    const sampleOf = (column: number): Parameters<typeof findNumberStyles>[2][number] => ({
      cells: sampledCells(located[column], layout),
      known: this.provedMarks.get(markKey(input, columns[column])),
    });
    const found = given ? [] : findNumberStyles(this.probe, layout, places.map(sampleOf));
    const styles: (NumberStyle | undefined)[] = [];
    for (const [index, column] of places.entries()) styles[column] = given ?? found[index];
    return styles;
  }

  #isLikeModel(layout: Layout): boolean {
    const { dialect, headerBytes } = this.model;
    if (
      layout.dialect.delimiter !== dialect.delimiter ||
      layout.dialect.trailingDelimiter !== dialect.trailingDelimiter
    )
      return false;
    if (dialect.syntax !== "delimited" || !headerBytes || !layout.headerBytes) return true;
    const isInPlace = (sought: Parameters<typeof findColumn>[0], field: number): boolean =>
      findColumn(sought, layout)?.field === field;
    return (
      Buffer.compare(headerBytes, layout.headerBytes) === 0 ||
      this.schema.all(false).every(({ sought }, field) => isInPlace(sought, field))
    );
  }
}
