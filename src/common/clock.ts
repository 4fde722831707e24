/** Milliseconds on a clock that never goes back. The first use of `performance` would load a dozen of Node's modules. */
export function nowMs(): number {
  return process.uptime() * 1000;
}
