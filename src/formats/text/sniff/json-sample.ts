// The first records of a JSON Lines input, as a table whose columns are dotted paths.

const MAX_RECORDS = 200;
const MAX_DEPTH = 8;

export interface JsonSample {
  /** The path of every value other than an object that has keys, in order of appearance. */
  names: string[];
  /** Also the objects' paths. */
  paths: string[];
  outerKeys: string[];
  keysByName: Map<string, string[][]>;
  rows: Map<string, string>[];
}

export function sampleJson(lines: string[]): JsonSample {
  const names = new Set<string>();
  const keysByName = new Map<string, string[][]>();
  const visit = (value: object, above: string[], row: Map<string, string>): void => {
    for (const [key, child] of Object.entries(value)) {
      const keys = [...above, key];
      const name = keys.join(".");
      const known = keysByName.get(name) ?? [];
      if (!known.some((other) => other.length === keys.length)) keysByName.set(name, [...known, keys]);
      const isObject = typeof child === "object" && child !== null;
      if (isObject && !Array.isArray(child) && keys.length < MAX_DEPTH && Object.keys(child).length > 0) {
        visit(child, keys, row);
      } else {
        names.add(name);
        row.set(name, isObject ? (Array.isArray(child) ? "[]" : "{}") : String(child ?? ""));
      }
    }
  };
  const rows = lines.slice(0, MAX_RECORDS).map((line) => {
    const row = new Map<string, string>();
    visit(parseOrSkip(line), [], row);
    return row;
  });
  const paths = [...keysByName.keys()];
  const outerKeys = paths.filter((path) => keysByName.get(path)?.some((keys) => keys.length === 1));
  return { names: [...names], paths, outerKeys, keysByName, rows };
}

/** A bad line is the kernel's to report, with its position. */
function parseOrSkip(line: string): object {
  try {
    const value: unknown = JSON.parse(line);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : {};
  } catch {
    return {};
  }
}
