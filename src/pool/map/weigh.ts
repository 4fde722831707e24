const SLOT_BYTES = 8;
const MAX_DEPTH = 6;

/** Roughly the bytes that cloning a value copies. Counting stops soon after `limit`, so a cycle does no harm. */
export function weigh(value: unknown, limit: number, depth = 0): number {
  if (typeof value === "string") return SLOT_BYTES + value.length;
  return typeof value === "object" && value !== null ? weighObject(value, limit, depth) : SLOT_BYTES;
}

function weighObject(value: object, limit: number, depth: number): number {
  if (ArrayBuffer.isView(value)) return SLOT_BYTES + (value.buffer instanceof ArrayBuffer ? value.byteLength : 0);
  if (value instanceof ArrayBuffer) return SLOT_BYTES + value.byteLength;
  let bytes = SLOT_BYTES;
  if (depth === MAX_DEPTH) return bytes;
  const isCollection = Array.isArray(value) || value instanceof Map || value instanceof Set;
  for (const member of isCollection ? value.values() : Object.values(value)) {
    bytes += weigh(member, limit - bytes, depth + 1);
    if (bytes > limit) break;
  }
  return bytes;
}
