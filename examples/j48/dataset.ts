import { seededRandom } from "@runcast/learners";

const ROWS = 30_000;
const COLUMNS_PER_KIND = 8;
const LABELS = ["a", "b", "c", "d", "e"];

/** A classification problem in ARFF. Later columns say less about the class, so which are present changes the tree. */
export function generatedDataset(): string {
  const random = seededRandom(1);
  const positions = Array.from({ length: COLUMNS_PER_KIND }, (_, at) => at + 1);
  const rows = Array.from({ length: ROWS }, () => {
    const numbers = positions.map(() => random() - 0.5);
    const codes = positions.map(() => Math.floor(random() * LABELS.length));
    const effects = positions.map((position, at) => (numbers[at]! + (codes[at]! - 2) / 8) / position);
    const score = effects.reduce((sum, effect) => sum + effect, (random() - 0.5) / 2);
    const cells = [...numbers.map((number) => number.toFixed(4)), ...codes.map((code) => LABELS[code])];
    return [...cells, score > 0 ? "yes" : "no"].join(",");
  });
  return [
    "@relation generated",
    ...positions.map((position) => `@attribute number${position} numeric`),
    ...positions.map((position) => `@attribute label${position} {${LABELS.join(",")}}`),
    "@attribute class {yes,no}",
    "@data",
    ...rows,
    "",
  ].join("\n");
}
