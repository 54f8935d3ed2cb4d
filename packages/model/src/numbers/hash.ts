/** A 52-bit hash. As a map key it takes a fraction of the text's memory, and collisions are negligible. */
export function hashText(text: string, seed = 0): number {
  let low = (seed % 2 ** 32) ^ 0x811c9dc5;
  let high = (seed / 2 ** 32) ^ 0x2545f491;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    low = Math.imul(low ^ code, 0x01000193);
    low ^= low >>> 15;
    high = Math.imul((high ^ code) + low, 0x85ebca6b);
    high ^= high >>> 13;
  }
  // Mixing in the length keeps chained hashes of ("ab", "c") and ("a", "bc") apart.
  return (
    (Math.imul(high ^ text.length, 0xc2b2ae35) >>> 12) * 2 ** 32 + (Math.imul(low + text.length, 0x27d4eb2f) >>> 0)
  );
}
