/** Uniform on [0, 1). */
export type Random = () => number;

/** A Weyl sequence through a 32-bit mixer: small state, and neighbouring seeds give unrelated streams. */
export function seededRandom(seed: number): Random {
  let state = mix(seed);
  return () => {
    state = (state + 0x9e3779b9) | 0;
    return (mix(state) >>> 0) / 2 ** 32;
  };
}

function mix(value: number): number {
  const first = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2b2ae35);
  return second ^ (second >>> 16);
}

/** 0 to `count` − 1 in random order. */
export function permutation(count: number, random: Random): number[] {
  const order: number[] = [];
  for (let next = 0; next < count; next++) {
    const place = Math.floor(random() * (next + 1));
    order.push(order[place] ?? next);
    order[place] = next;
  }
  return order;
}

/** An index, drawn in proportion to its weight. */
export function drawByWeight(weights: Float64Array, random: Random): number {
  let remaining = random() * weights.reduce((sum, weight) => sum + weight, 0);
  return Math.max(
    0,
    weights.findIndex((weight) => (remaining -= weight) < 0),
  );
}
