import type { Random } from "./random.js";
import { asBytes } from "./text-builder.js";

const CONSONANTS = "bdfghjklmnprstvz";
const VOWELS = [..."aaaaeeeeiiiooouuaaaaeeeeiiiooouuaaaaeeeeiiiooouuaaaaeeeeiiiooouu", "é", "ü", "ā"];

/** Different names, of `length()` bytes or one fewer. */
export function makeNames(random: Random, count: number, length: () => number): string[] {
  const names = new Set<string>();
  while (names.size < count) {
    const bytes = length();
    let name = random.pick(CONSONANTS).toUpperCase();
    for (let place = 1; name.length < bytes; place++) {
      const letter =
        place % 2
          ? random.pick(VOWELS)
          : random.below(12) === 0 && name.length < bytes - 2
            ? " "
            : random.pick(CONSONANTS);
      if (name.length + asBytes(letter).length > bytes) break;
      name += asBytes(letter);
    }
    names.add(name);
  }
  return [...names];
}

/** Different words of lower-case ASCII letters, from `shortest` to `longest` in length. */
export function makeWords(random: Random, count: number, shortest: number, longest: number): string[] {
  const words = new Set<string>();
  while (words.size < count) {
    const length = shortest + random.below(longest - shortest + 1);
    words.add(Array.from({ length }, (_, place) => random.pick(place % 2 ? "aeiou" : CONSONANTS)).join(""));
  }
  return [...words];
}

export function makeRoutes(random: Random): string[] {
  const name = (): number => 4 + random.below(9);
  return makeNames(random, 2000, name).map(
    (word) => `/api/v${1 + random.below(2)}/${word.replaceAll(" ", "-").replace(/^./, (first) => first.toLowerCase())}`,
  );
}
