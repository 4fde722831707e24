// Column names match whatever their case, as they do in BigQuery.
import { MillraceError } from "../../common/errors.js";
import { ExactNumber, isJsonObject, type JsonObject, type JsonValue, stringifyExact } from "../exact-json.js";

/** A column, as in BigQuery's JSON schemas. */
export interface Field {
  name: string;
  type: string;
  mode?: string;
  fields?: Field[];
}

const COLUMN_NAME = /^(?!_(?:table_|file_|partition|row_timestamp|_root__|colidentifier))[a-z_]\w{0,299}$/i;
const MAX_DEPTH = 15;
const MAX_COLUMNS = 10_000;
const lookups = new WeakMap<readonly Field[], Map<string, Field>>();

function lookupOf(fields: readonly Field[]): Map<string, Field> {
  const lookup = lookups.get(fields) ?? new Map(fields.map((field) => [field.name.toLowerCase(), field]));
  lookups.set(fields, lookup);
  return lookup;
}

/**
 * A row as insertAll takes it. The service reads JSON numbers as doubles, so long ones and decimals go as strings,
 * and a JSON column takes its value as text. `onUnknown` hears of each value that has no column.
 */
export function encodeRecord(record: JsonObject, fields: readonly Field[], onUnknown: (name: string) => void): string {
  const lookup = lookupOf(fields);
  const members: string[] = [];
  for (const [name, value] of Object.entries(record)) {
    const field = lookup.get(name.toLowerCase());
    if (field) members.push(`${JSON.stringify(name)}:${encodeValue(value, field, field.mode, onUnknown)}`);
    else if (!isEmpty(value)) onUnknown(name);
  }
  return `{${members.join(",")}}`;
}

function encodeValue(
  value: JsonValue,
  field: Field,
  mode: string | undefined,
  onUnknown: (name: string) => void,
): string {
  // A column that is left out takes its default, so null is sent. An array cannot be null, only empty.
  if (value === null) return mode === "REPEATED" ? "[]" : "null";
  if (mode === "REPEATED" && Array.isArray(value)) {
    return `[${value.map((element) => encodeValue(element, field, undefined, onUnknown)).join(",")}]`;
  }
  if (field.type === "JSON") return JSON.stringify(stringifyExact(value));
  if (field.fields && isJsonObject(value)) return encodeRecord(value, field.fields, onUnknown);
  if (value instanceof Uint8Array && field.type === "BYTES") return `"${Buffer.from(value).toString("base64")}"`;
  const keepsDigits = field.type === "STRING" || field.type.endsWith("NUMERIC");
  if (value instanceof ExactNumber) return `${(keepsDigits ? undefined : value.double) ?? `"${value.digits}"`}`;
  const goesAsText = typeof value === "number" && (field.type.endsWith("NUMERIC") || !Number.isFinite(value));
  return goesAsText ? `"${value}"` : stringifyExact(value);
}

/** Whether a value holds nothing from which a type could be told, and nothing to lose. */
function isEmpty(value: JsonValue): boolean {
  if (Array.isArray(value)) return value.every(isEmpty);
  return value === null || (isJsonObject(value) && Object.values(value).every(isEmpty));
}

/** A schema that grows to fit the rows that it is shown. */
export class GrowingSchema {
  readonly fields: Field[];
  hasGrown = false;
  /** These become text if a later value does not fit. */
  readonly #newNumbers = new Set<Field>();
  #columns: number;

  constructor(fields: readonly Field[]) {
    this.fields = structuredClone(fields) as Field[];
    this.#columns = countColumns(fields);
  }

  /** Throws if the row needs a column that BigQuery would not allow. */
  fit(record: JsonObject, fields = this.fields, depth = 0): void {
    const lookup = lookupOf(fields);
    for (const [name, value] of Object.entries(record)) {
      if (isEmpty(value)) continue;
      const samples = (Array.isArray(value) ? value : [value]).filter((sample) => !isEmpty(sample));
      const known = lookup.get(name.toLowerCase());
      const field = known ?? this.#newField(name, value, samples[0], depth);
      for (const sample of samples) {
        if (field.fields && isJsonObject(sample)) this.fit(sample, field.fields, depth + 1);
        else if (this.#newNumbers.has(field) && typeOf(sample) === "STRING") field.type = "STRING";
      }
      if (known) continue;
      // Only now, so that a refused row leaves no record column without fields.
      fields.push(field);
      lookup.set(name.toLowerCase(), field);
      this.hasGrown = true;
    }
  }

  #newField(name: string, value: JsonValue, sample: JsonValue, depth: number): Field {
    const refuse = (reason: string) => new MillraceError("BAD_RECORD", `cannot add the column "${name}": ${reason}`);
    if (!COLUMN_NAME.test(name)) throw refuse("a name is up to 300 letters, digits and _, and has no reserved prefix");
    if (depth >= MAX_DEPTH) throw refuse(`records nest at most ${MAX_DEPTH} deep`);
    if (this.#columns >= MAX_COLUMNS) throw refuse(`a table has at most ${MAX_COLUMNS} columns`);
    const type = typeOf(sample);
    const field = { name, type, mode: Array.isArray(value) ? "REPEATED" : "NULLABLE" };
    this.#columns++;
    if (type === "BIGNUMERIC") this.#newNumbers.add(field);
    return type === "RECORD" ? { ...field, fields: [] } : field;
  }
}

function countColumns(fields: readonly Field[] = []): number {
  return fields.reduce((count, field) => count + 1 + countColumns(field.fields), 0);
}

/** Every number gets BIGNUMERIC: JSON does not say whether 5 will be followed by 5.25, or by 2^64. */
function typeOf(value: JsonValue): string {
  if (typeof value === "boolean") return "BOOLEAN";
  if (typeof value === "string") return "STRING";
  if (Array.isArray(value)) return "JSON";
  if (isJsonObject(value)) return "RECORD";
  if (value instanceof Uint8Array) return "BYTES";
  if (typeof value === "number" && !Number.isFinite(value)) return "FLOAT";
  const digits = value instanceof ExactNumber ? value.digits : `${value}`;
  const [, whole, fraction = "", exponent = "0"] = /^-?(\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(digits) ?? [];
  const fits = whole.length + Number(exponent) <= 38 && fraction.length - Number(exponent) <= 38;
  return fits ? "BIGNUMERIC" : "STRING";
}
