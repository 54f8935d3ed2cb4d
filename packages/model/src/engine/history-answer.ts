import { USAGE_FIELDS, type Usage, type UsageField } from "@runcast/contract";
import type { Estimate } from "../calibration/estimate.ts";
import { UNINFORMED } from "../calibration/scores.ts";
import { REPEAT_FEATURE } from "../context/own-history.ts";
import type { Context } from "../features/features.ts";
import type { Answer } from "../learner/task-model.ts";
import { chooseOffset, toLog } from "../numbers/log-scale.ts";
import { median, sum } from "../numbers/statistics.ts";
import type { Parameters } from "../parameters.ts";
import type { RecentRun } from "../state/journal.ts";

/** The answer while there is no model: the same input's earlier runs, or else the latest runs' median. */
export function answerFromHistory(context: Context, runs: readonly RecentRun[], P: Parameters): Answer {
  const seconds = estimateFrom(
    runs.map((run) => run.seconds),
    P,
  );
  const repeat = context[REPEAT_FEATURE];
  const reported = (field: UsageField) => runs.flatMap(({ usage }) => usage?.[field] ?? []);
  return {
    seconds: repeat === undefined ? seconds : { ...seconds, centre: toLog(repeat, seconds.offset) },
    usageMedians() {
      const medians: Usage = {};
      for (const field of USAGE_FIELDS) {
        const values = reported(field);
        if (values.length > 0) medians[field] = median(values);
      }
      return medians;
    },
    peakMemoryBytes() {
      const values = reported("peakMemoryBytes");
      return values.length > 0 ? estimateFrom(values, P) : undefined;
    },
  };
}

function estimateFrom(values: readonly number[], { priorDeviation }: Parameters): Estimate {
  const offset = chooseOffset(new Float64Array(values));
  const centre = toLog(median(values), offset);
  const squares = sum(values.map((value) => (toLog(value, offset) - centre) ** 2));
  const deviation = Math.sqrt(((squares + priorDeviation ** 2) / values.length) * (1 + 1 / values.length));
  return { offset, centre, below: deviation, above: deviation, calibration: UNINFORMED, doubt: 0 };
}
