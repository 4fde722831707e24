import { nowMs } from "../common/clock.js";
import type { Progress } from "../engine/workspace.js";

/** Work that ends sooner shows no bar. */
const QUIET_MS = 500;
const BAR_CELLS = 24;
const CLEAR_LINE = "\r\x1b[K";

/** One line on a terminal's standard error, with the rate and the time left. */
export class ProgressBar {
  readonly #startedAt = nowMs();
  #stage = { name: "", startedAt: this.#startedAt };
  #updatedAt = this.#startedAt;
  #isShown = false;
  #isOver = false;

  update({ stage, bytes, totalBytes }: Progress): void {
    const now = nowMs();
    if (stage !== this.#stage.name) this.#stage = { name: stage, startedAt: this.#updatedAt };
    this.#updatedAt = now;
    if (this.#isOver || now - this.#startedAt < QUIET_MS || !process.stderr.isTTY) return;
    const bytesPerSecond = (bytes * 1000) / Math.max(now - this.#stage.startedAt, 1);
    const facts = [formatBytes(bytes), `${formatBytes(bytesPerSecond)}/s`];
    if (totalBytes !== undefined && bytes > 0) {
      const share = Math.min(bytes / totalBytes, 1);
      const bar = "█".repeat(Math.round(share * BAR_CELLS)).padEnd(BAR_CELLS, "░");
      facts.unshift(bar, `${Math.floor(share * 100)}%`);
      facts.push(`${formatSeconds(Math.max(totalBytes - bytes, 0) / bytesPerSecond)} left`);
    }
    process.stderr.write(CLEAR_LINE + [stage, ...facts].join("  ").slice(0, (process.stderr.columns || 80) - 1));
    this.#isShown = true;
  }

  clear(): void {
    if (this.#isShown) process.stderr.write(CLEAR_LINE);
    this.#isShown = false;
  }

  end(): void {
    this.clear();
    this.#isOver = true;
  }
}

function formatBytes(bytes: number): string {
  return bytes >= 1e9 ? `${(bytes / 1e9).toFixed(2)} GB` : `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;
}

function formatSeconds(seconds: number): string {
  const whole = Math.ceil(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}
