import type { Learner } from "../learner.ts";
import { checkRange } from "../training-data.ts";
import { fitLine, type Line, type LinearSettings, lineAt } from "./least-squares.ts";
import { type NumericModel, numericLearner } from "./numeric-learner.ts";

/** Linear regression, as in Weka's LinearRegression. */
export function linearLearner(settings: LinearSettings = {}): Learner {
  checkRange("ridge", settings.ridge ?? 0, 0, 1e12);
  return numericLearner({
    format: { name: "linear", version: 1 },
    labels: "ordered",
    fit: (examples) => linearModel(fitLine(examples, [...examples.rows[0]!.keys()], settings)),
    read: (saved, width) => linearModel(saved.finiteFloats(width + 1)),
  });
}

function linearModel(line: Line): NumericModel {
  return { predict: (features) => lineAt(line, features), lists: () => [line] };
}
