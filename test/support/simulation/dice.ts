import { createHash } from "node:crypto";

/** Random choices that are the same for the same seed. */
export function diceFrom(seed) {
  let draws = 0;
  const fraction = () => createHash("sha256").update(`${seed}/${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (limit) => Math.floor(fraction() * limit);
  return {
    below,
    chance: (probability) => fraction() < probability,
    pick: (values) => values[below(values.length)],
  };
}
