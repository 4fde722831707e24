import type { Range } from "millrace";

/** Sums the primes in a range. Later ranges cost more, so the parts are uneven. */
export default function sumPrimes({ start, end }: Range): number {
  let sum = 0;
  for (let n = Math.max(start, 2); n < end; n++) {
    let divisor = 2;
    while (divisor * divisor <= n && n % divisor !== 0) divisor++;
    if (divisor * divisor > n) sum += n;
  }
  return sum;
}
