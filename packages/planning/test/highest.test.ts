import fc from "fast-check";
import { expect, test } from "vitest";
import { highest } from "../src/index.ts";

test("the highest few are those that a stable sort puts first", () => {
  const property = fc.property(fc.array(fc.integer({ min: -5, max: 5 })), fc.nat(15), (scores, count) => {
    const items = scores.map((score, at) => ({ score, at }));
    const sorted = items.toSorted((a, b) => b.score - a.score);
    expect(highest(items, ({ score }) => score, count)).toEqual(sorted.slice(0, count));
  });
  fc.assert(property, { seed: 1 });
});
