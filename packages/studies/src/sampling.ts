import { createHash } from "node:crypto";
import { permutation, type Random } from "@runcast/learners";

/** Positions in one task type's runs. */
export interface Split {
  train: number[];
  test: number[];
}

export function sampleOf<T>(items: readonly T[], count: number, random: Random): T[] {
  return permutation(items.length, random)
    .slice(0, count)
    .map((at) => items[at]!);
}

/** The runs must be shuffled already. */
export function foldsOf(runCount: number, folds: number): Split[] {
  return Array.from({ length: folds }, (_, fold) => splitBy(runCount, (at) => at % folds === fold));
}

/** A fifth of the runs, chosen by id alone: other tools can hide the same ones, and new runs move none. */
export function holdoutOf(ids: readonly string[]): Split {
  return splitBy(ids.length, (at) => createHash("sha1").update(ids[at]!).digest()[0]! % 5 === 0);
}

export function splitBy(runCount: number, isTest: (position: number) => boolean): Split {
  const split: Split = { train: [], test: [] };
  for (let at = 0; at < runCount; at++) split[isTest(at) ? "test" : "train"].push(at);
  return split;
}
