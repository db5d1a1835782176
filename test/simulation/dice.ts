import { createHash } from "node:crypto";

/** Random choices that follow from `seed` alone. */
export function diceFor(...seed) {
  let [bytes, used] = [Buffer.from(seed.join()), Infinity];
  function roll() {
    if (used >= bytes.length) [bytes, used] = [createHash("sha512").update(bytes).digest(), 0];
    return bytes.readUInt32BE((used += 4) - 4) / 2 ** 32;
  }
  const below = (count) => Math.floor(roll() * count);
  return {
    below,
    chance: (odds) => roll() < odds,
    pick: (items) => items[below(items.length)],
    /** Dice of their own, for what can happen in any order. */
    for: (...more) => diceFor(...seed, ...more),
  };
}
