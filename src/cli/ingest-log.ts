import type { BatcherMetrics } from "../batch/metrics.js";
import { nowMs } from "../common/clock.js";
import { report } from "./process.js";

const CLEAR_LINE = "\r\x1b[K";
const PROBLEMS_PER_SECOND = 20;
const LONGEST_MESSAGE = 500;

const grouped = (count: number): string => String(Math.round(count)).replace(/\B(?=(?:\d{3})+$)/g, ",");

export function formatCount(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Standard error during a load: messages and, on a terminal, a status line below them. */
export class IngestLog {
  #showsStatus = false;
  #last = { acked: 0, atMs: nowMs() };
  #problemsSinceMs = nowMs();
  #problems = 0;

  constructor(private readonly quiet: boolean) {}

  status({ acked, pending, invalid, deadLettered, workers, faults }: BatcherMetrics): void {
    this.#rollProblems(false);
    if (this.quiet || !process.stderr.isTTY) return;
    const atMs = nowMs();
    const rate = ((acked - this.#last.acked) * 1000) / (atMs - this.#last.atMs);
    this.#last = { acked, atMs };
    const parts = [`${grouped(acked - deadLettered)} written`, `${grouped(rate)}/s`, `${grouped(pending)} pending`];
    parts.push(formatCount(workers, "worker"));
    if (invalid > 0) parts.push(`${grouped(invalid)} invalid`);
    if (faults > 0) parts.push(formatCount(faults, "fault"));
    process.stderr.write(CLEAR_LINE + parts.join("  ").slice(0, (process.stderr.columns || 80) - 1));
    this.#showsStatus = true;
  }

  notice(message: string): void {
    if (!this.quiet) this.#print(message);
  }

  /** A flood of problems is counted rather than printed. */
  problem(message: string): void {
    if (++this.#problems > PROBLEMS_PER_SECOND) return;
    this.#print(message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}...` : message);
  }

  end(): void {
    this.#rollProblems(true);
    this.#clearStatus();
  }

  #rollProblems(isLast: boolean): void {
    if (!isLast && nowMs() - this.#problemsSinceMs < 1000) return;
    const unprinted = this.#problems - PROBLEMS_PER_SECOND;
    if (unprinted > 0) this.#print(`and ${formatCount(unprinted, "more problem")}`);
    this.#problems = 0;
    this.#problemsSinceMs = nowMs();
  }

  #print(message: string): void {
    this.#clearStatus();
    report(message);
  }

  #clearStatus(): void {
    if (this.#showsStatus) process.stderr.write(CLEAR_LINE);
    this.#showsStatus = false;
  }
}
