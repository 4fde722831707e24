import { readRecords } from "millrace";

/** Counts the records in one part of a file. */
export default function countRecords(part) {
  let count = 0;
  for (const batch of readRecords(part)) count += batch.length;
  return count;
}
