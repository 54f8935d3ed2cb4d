import type { Prediction, TaskType } from "@runcast/contract";
import { useId, useRef, useState } from "preact/hooks";
import type { Example } from "../../views.ts";
import { ask } from "../api.ts";
import { Problem } from "../parts.tsx";
import { Answer } from "./answer.tsx";
import { type Field, fieldsOf, KINDS, requestOf } from "./fields.ts";

export const TRIAL_NOTE = "Filled in from the latest run. Asking changes nothing.";

type Texts = ReadonlyMap<Field, string>;

export function TrialForm({ type, example }: { type: TaskType; example: Example }) {
  // A newer run must not change the fields under the user's hands.
  const [groups] = useState(() => fieldsOf(example));
  const [texts, setTexts] = useState<Texts>(
    () => new Map(groups.flatMap(([, fields]) => fields.map((field) => [field, String(field.initial ?? "")]))),
  );
  const [answered, setAnswered] = useState<{ texts: Texts; outcome: Prediction | Error }>();
  const lastAsked = useRef(texts);

  async function submit() {
    lastAsked.current = texts;
    const predict = async () => ask<Prediction>("predict", { ...type, ...requestOf([...texts]) });
    const outcome = await predict().catch((error: Error) => error);
    if (lastAsked.current === texts) setAnswered({ texts, outcome });
  }

  const { outcome } = answered ?? {};
  const isStale = answered && [...texts].some(([field, text]) => answered.texts.get(field) !== text);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        void submit();
      }}
    >
      {groups.map(([legend, fields]) => (
        <fieldset key={legend}>
          <legend>{legend}</legend>
          {fields.map((field) => (
            <Input
              key={field.label}
              field={field}
              text={texts.get(field)!}
              onChange={(text) => setTexts((last) => new Map(last).set(field, text))}
            />
          ))}
        </fieldset>
      ))}
      <button type="submit" class="primary">
        Predict
      </button>
      <div role="status" class="outcome">
        {isStale && <p class="notice quiet">Out of date: the fields have changed since. Predict again.</p>}
        <div class={isStale ? "stale" : undefined}>
          {outcome instanceof Error ? <Problem>{outcome.message}</Problem> : outcome && <Answer prediction={outcome} />}
        </div>
      </div>
    </form>
  );
}

function Input({ field, text, onChange }: { field: Field; text: string; onChange: (text: string) => void }) {
  const { label, kind, suggestions } = field;
  const id = useId();
  const value = kind.read(text.trim());
  const isInvalid = value === undefined && text.trim() !== "";
  const echo = typeof value === "number" ? kind.echo?.(value) : undefined;
  const control = {
    id,
    value: text,
    autocomplete: "off",
    "aria-invalid": isInvalid,
    "aria-describedby": `${id}-hint`,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onChange(currentTarget.value),
  };
  return (
    <div class="field">
      <label class="name" for={id}>
        {label}
      </label>
      {kind === KINDS.lines ? <textarea {...control} rows={1} /> : <input {...control} list={`${id}-list`} />}
      <datalist id={`${id}-list`}>
        {suggestions?.map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
      <small id={`${id}-hint`}>{isInvalid ? `Expected ${kind.expected}` : echo}</small>
    </div>
  );
}
