import type { InputValue, Prediction, PredictionRequestInput, TaskType } from "@runcast/contract";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { TaskRow, TaskView } from "../../views.ts";
import { ask, usePolled } from "../api.ts";
import { bytes, counted, duration, interval } from "../format.ts";
import { Card, Problem, Title } from "../parts.tsx";
import { taskQuery } from "../route.ts";

const MACHINE_FIELDS = [
  ["provider", "Provider", ""],
  ["type", "Machine type", ""],
  ["host", "Host", ""],
  ["vcpus", "vCPUs", 0],
  ["memoryBytes", "Machine memory, bytes", 0],
] as const;

export function TrialPage({ tasks }: { tasks: TaskRow[] }) {
  const options = tasks.map((row) => ({ query: taskQuery(row), label: `${row.workflow} / ${row.task}` }));
  options.sort((a, b) => a.label.localeCompare(b.label));
  const [query, setQuery] = useState<string>();
  const chosen = query ?? options[0]?.query;
  return (
    <>
      <Title>Try a prediction</Title>
      {chosen === undefined ? (
        <Card title="Nothing to predict yet" note="Runcast needs one finished run of a task before it answers." />
      ) : (
        <Card title="What would a scheduler be told?" note="Filled in from the latest run. Asking changes nothing.">
          <label class="field chooser">
            Task type
            <select value={chosen} onChange={({ currentTarget }) => setQuery(currentTarget.value)}>
              {options.map((option) => (
                <option key={option.query} value={option.query}>
                  {option.label}
                </option>
              ))}
            </select>
          </label>
          <TrialOf key={chosen} query={chosen} />
        </Card>
      )}
    </>
  );
}

function TrialOf({ query }: { query: string }) {
  const { data, error } = usePolled<TaskView>(query);
  if (!data) return error ? <Problem>{error.message}.</Problem> : null;
  return <Trial type={{ workflow: data.workflow, task: data.task }} example={data.example} />;
}

export function Trial(props: { type: TaskType; example: TaskView["example"] }) {
  // A newer run must not change the fields under the user's hands.
  const [{ inputs = {}, machine = {}, version }] = useState(props.example);
  const [outcome, setOutcome] = useState<Prediction | Error>();

  function submit(form: FormData) {
    const read = (name: string, like: InputValue) => {
      const text = form.get(name) as string;
      if (text === "") return undefined;
      return typeof like === "string" ? text : typeof like === "number" ? Number(text) : text === "true";
    };
    const group = (prefix: string, fields: (readonly [string, InputValue])[]) =>
      Object.fromEntries(fields.map(([name, like]) => [name, read(`${prefix}.${name}`, like)]));
    const request: Partial<Record<keyof PredictionRequestInput, unknown>> = {
      ...props.type,
      inputs: group("inputs", Object.entries(inputs)),
      machine: group(
        "machine",
        MACHINE_FIELDS.map(([name, , like]) => [name, like]),
      ),
      version: read("version", ""),
      subject: read("subject", ""),
      elapsedSeconds: read("elapsedSeconds", 0),
    };
    ask<Prediction>("predict", request).then(setOutcome, setOutcome);
  }

  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        submit(new FormData(event.currentTarget));
      }}
    >
      <Fields legend="Inputs">
        {Object.entries(inputs).map(([name, value]) => (
          <Field key={name} label={name} name={`inputs.${name}`} like={value} initial={value} />
        ))}
        <Field label="Subject" name="subject" like="" />
        <Field label="Version" name="version" like="" initial={version} />
        <Field label="Seconds already run" name="elapsedSeconds" like={0} />
      </Fields>
      <Fields legend="Machine">
        {MACHINE_FIELDS.map(([name, label, like]) => (
          <Field key={name} label={label} name={`machine.${name}`} like={like} initial={machine[name]} />
        ))}
      </Fields>
      <button type="submit" class="primary">
        Predict
      </button>
      <div role="status">
        {outcome instanceof Error ? <Problem>{outcome.message}</Problem> : outcome && <Answer prediction={outcome} />}
      </div>
    </form>
  );
}

function Fields({ legend, children }: { legend: string; children: ComponentChildren }) {
  return (
    <fieldset>
      <legend>{legend}</legend>
      {children}
    </fieldset>
  );
}

/** Takes a value of the same type as `like`. Left empty, it is not sent. */
function Field({
  label,
  name,
  like,
  initial,
}: {
  label: string;
  name: string;
  like: InputValue;
  initial?: InputValue;
}) {
  const common = { name, defaultValue: String(initial ?? ""), autocomplete: "off" };
  return (
    <label class="field">
      <span class="name">{label}</span>
      {typeof like === "number" ? (
        <input {...common} type="number" step="any" />
      ) : (
        <input {...common} {...(typeof like === "boolean" && { pattern: "true|false", title: "true or false" })} />
      )}
    </label>
  );
}

function Answer({ prediction }: { prediction: Prediction }) {
  const { seconds, quantiles, remainingSeconds, usage, warnings = [] } = prediction;
  if (seconds === null) return <p class="answer">No prediction: no run of this task has succeeded yet.</p>;
  return (
    <div class="answer">
      <p>
        <strong class="value">{duration(seconds)}</strong> {interval(quantiles)}, nine times in ten
        {remainingSeconds !== undefined && ` · ${duration(remainingSeconds)} left`}
        {usage?.peakMemoryBytes !== undefined && ` · ${bytes(usage.peakMemoryBytes)} of memory at its peak`}
      </p>
      <p class="muted">From {sourceOf(prediction)}.</p>
      {warnings.map((warning) => (
        <p key={warning} class="notice overdue name">
          {warning}
        </p>
      ))}
    </div>
  );
}

function sourceOf({ borrowedFrom, model, samples }: Prediction): string {
  if (borrowedFrom) return `${borrowedFrom.task} in workflow ${borrowedFrom.workflow}`;
  return model ? `model v${model.version} (${model.learner})` : counted(samples, "past run");
}
