import { type FilePart, readRecords, type TaskContext } from "millrace";

export type Scores = Map<string, number>;

/** Large orders count for more, and so do those whose note has a watched word. */
export function pointsOf(amount: string, note: string, watched: string[]): number {
  return Math.floor(Math.log2(1 + Math.abs(Number(amount)))) + (watched.some((word) => note.includes(word)) ? 10 : 0);
}

export default function score(part: FilePart, { shared }: TaskContext<{ watched: string[] }>): Scores {
  const scores: Scores = new Map();
  for (const records of readRecords(part)) {
    for (const { region, amount, note } of records) {
      scores.set(region, (scores.get(region) ?? 0) + pointsOf(amount, note, shared.watched));
    }
  }
  return scores;
}

export function addScores(total: Scores, scores: Scores): Scores {
  for (const [region, points] of scores) total.set(region, (total.get(region) ?? 0) + points);
  return total;
}
