import { type TaskSpec, USAGE_FIELDS, type Usage, type UsageField } from "@runcast/contract";
import { REPEAT_FEATURE } from "../context/feature-names.ts";
import type { MachineSpeeds } from "../context/machine-speeds.ts";
import type { Estimate } from "../estimate.ts";
import { UNINFORMED } from "../fit/calibration.ts";
import { chooseOffset, toLog } from "../fit/log-scale.ts";
import type { ContextFeatures } from "../journal.ts";
import { median, sum } from "../statistics.ts";
import type { Answer } from "../task-model.ts";
import type { RecentRun } from "./track.ts";

/** The deviation, on the log scale, expected of a task type before its runs say otherwise. */
const PRIOR_DEVIATION = 0.7;
const RUNS_USED = 15;

/** The answer while there is no model: the same input's earlier runs, or else the latest runs' median. */
export function answerFromHistory(
  spec: TaskSpec,
  context: ContextFeatures,
  history: readonly RecentRun[],
  speeds: MachineSpeeds,
): Answer {
  const runs = history.slice(-RUNS_USED);
  const here = spec.machine && speeds.slownessOn(spec.machine);
  const moved = runs.map(({ seconds, machine }) =>
    here === undefined ? seconds : seconds * Math.exp(here - speeds.slownessOn(machine)),
  );
  const seconds = estimateFrom(moved);
  const repeat = context[REPEAT_FEATURE];
  const reported = (field: UsageField) =>
    runs.map(({ usage }) => usage?.[field]).filter((value) => value !== undefined);
  return {
    seconds: repeat === undefined ? seconds : { ...seconds, centre: toLog(repeat, seconds.offset) },
    sharedSlowness: 0,
    ownSlowness: 0,
    warnings: [],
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
      return values.length > 0 ? estimateFrom(values) : undefined;
    },
  };
}

function estimateFrom(values: readonly number[]): Estimate {
  const offset = chooseOffset(new Float64Array(values));
  const centre = toLog(median(values), offset);
  const squares = sum(values.map((value) => (toLog(value, offset) - centre) ** 2));
  const deviation = Math.sqrt(((squares + PRIOR_DEVIATION ** 2) / values.length) * (1 + 1 / values.length));
  return { offset, centre, below: deviation, above: deviation, calibration: UNINFORMED };
}
