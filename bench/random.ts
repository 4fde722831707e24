// Seeded, so that the two processes of a race against another commit make the same input.
import { createHash } from "node:crypto";

let state = 1;

export function random(): number {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}

export function randomBytes(length: number): Buffer {
  return createHash("shake128", { outputLength: length }).update(String(random())).digest();
}
