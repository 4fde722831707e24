const ALLOWED_SHARE = 1 / 20;
const ALLOWED_MS = 25;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export function isSlower(ms: number, baselineMs: number): boolean {
  return ms - baselineMs > baselineMs * ALLOWED_SHARE + ALLOWED_MS;
}
