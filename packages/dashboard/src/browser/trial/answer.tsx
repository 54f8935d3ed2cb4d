import type { Prediction, WarningCode } from "@runcast/contract";
import { bytes, counted, duration, interval } from "../../format.ts";
import type { Doubt } from "../../views.ts";
import { type Field, inFormsWords } from "./fields.ts";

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

interface AnswerProps {
  prediction: Prediction;
  doubts?: Doubt[];
  fields: Field[];
}

export function Answer({ prediction, doubts = [], fields }: AnswerProps) {
  const { seconds, quantiles, remainingSeconds, usage, warnings = [] } = prediction;
  if (seconds === null) return <p class="answer">No prediction: no run of this task has succeeded yet.</p>;
  const texts = [
    ...warnings.map((warning) => warningText(warning, fields)),
    ...doubts.flatMap(({ field, text }) => {
      if (field === undefined) return text;
      return warnings.some((warning) => warning.includes(field)) ? [] : inFormsWords(text, fields);
    }),
  ];
  return (
    <div class="answer">
      <p>
        <strong class="value">{duration(seconds)}</strong> {interval(quantiles)}, nine times in ten
        {remainingSeconds !== undefined && ` · ${duration(remainingSeconds)} left`}
        {usage?.peakMemoryBytes !== undefined && ` · ${bytes(usage.peakMemoryBytes)} of memory at its peak`}
      </p>
      <p class="muted name">From {sourceOf(prediction)}.</p>
      {texts.map((text) => (
        <p key={text} class="notice warning name">
          {text}
        </p>
      ))}
    </div>
  );
}

function warningText(warning: string, fields: Field[]): string {
  const [code, ...rest] = warning.split(": ");
  return `${MEANINGS[code as keyof typeof MEANINGS]} (${inFormsWords(rest.join(": "), fields)}).`;
}

function sourceOf({ borrowedFrom, model, samples }: Prediction): string {
  if (borrowedFrom) return `${borrowedFrom.task || "similar jobs"} in workflow ${borrowedFrom.workflow}`;
  return model ? `model v${model.version} (${model.learner})` : counted(samples, "past run");
}
