import type { Prediction, WarningCode } from "@runcast/contract";
import { bytes, count, counted, duration, interval } from "../../format.ts";

/** What each warning means for the answer. */
const MEANINGS: Record<WarningCode | "beyond-history" | "may-pass-limit", string> = {
  "unseen-machine": "This machine is new to the task, so its speed is a guess",
  "unseen-version": "This version is new, and may take another time than the earlier ones",
  "missing-input": "The request lacks something that the runs stated, so the answer is for a typical run",
  "unknown-input": "The request has an input that nothing was learned about, so it is ignored",
  "input-out-of-range": "This is outside what the runs have covered, so the answer may be far off",
  "beyond-history": "This is far longer than the task has taken so far, so the answer may be far off",
  "may-pass-limit": "The task may be killed at its time limit, and the times shown stop there",
};

export function Answer({ prediction }: { prediction: Prediction }) {
  const { seconds, quantiles, remainingSeconds, usage, warnings = [] } = prediction;
  if (seconds === null) return <p class="answer">No prediction: no run of this task has succeeded yet.</p>;
  return (
    <div class="answer">
      <p>
        <strong class="value">{duration(seconds)}</strong> {interval(quantiles)}, nine times in ten
        {remainingSeconds !== undefined && ` · ${duration(remainingSeconds)} left`}
        {usage?.peakMemoryBytes !== undefined && ` · ${bytes(usage.peakMemoryBytes)} of memory at its peak`}
      </p>
      <p class="muted name">From {sourceOf(prediction)}.</p>
      {warnings.map((warning) => (
        <p key={warning} class="notice warning name">
          {warningText(warning)}
        </p>
      ))}
    </div>
  );
}

function warningText(warning: string): string {
  const [code, ...rest] = warning.split(": ");
  const amount = /bytes/i.test(warning) ? bytes : count;
  const detail = rest.join(": ").replace(/(?<= )\d{4,}(\.\d+)?(?= |$)/g, (digits) => amount(Number(digits)));
  return `${MEANINGS[code as keyof typeof MEANINGS]} (${detail}).`;
}

function sourceOf({ borrowedFrom, model, samples }: Prediction): string {
  if (borrowedFrom) return `${borrowedFrom.task || "similar jobs"} in workflow ${borrowedFrom.workflow}`;
  return model ? `model v${model.version} (${model.learner})` : counted(samples, "past run");
}
