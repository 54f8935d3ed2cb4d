import type { Prediction } from "@runcast/contract";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import type { Doubt, Example } from "../../views.ts";
import { ask } from "../api.ts";
import { Problem } from "../parts.tsx";
import { type Route, replaceAddress, typeIn } from "../route.ts";
import { Answer } from "./answer.tsx";
import { type Field, fieldsOf, inFormsWords, KINDS, requestOf } from "./fields.ts";

export const TRIAL_NOTE = "Filled in from the latest run. Asking changes nothing.";

interface Answered {
  /** The fields' texts that it is for. */
  asked: string;
  outcome: Prediction | Error;
  doubts?: Doubt[];
}

/** The address holds the fields' texts, from the first change on, so that a trial can be reloaded and shared. */
export function TrialForm({ example: latest, route }: { example: Example; route: Route }) {
  // A newer run must not change the fields under the user's hands.
  const [example] = useState(latest);
  const { query } = route;
  const type = typeIn(route);
  const groups = fieldsOf(example, [...query.keys()]);
  const fields = groups.flatMap(([, inGroup]) => inGroup);
  const isInAddress = fields.some(({ name }) => query.has(name));
  const textOf = ({ name, initial = "" }: Field) => (isInAddress ? (query.get(name) ?? "") : String(initial));
  const asked = JSON.stringify(fields.map(textOf));

  function store(changes: Record<string, string> = {}) {
    const texts = fields.flatMap((field) => {
      const text = changes[field.name] ?? textOf(field);
      return text !== "" || field.initial !== undefined || query.has(field.name) ? [[field.name, text]] : [];
    });
    replaceAddress(route.page, new URLSearchParams([...Object.entries(type), ...texts]));
  }

  function change({ name }: Field, text: string) {
    // The latest run's upstream ids are those of its own subject, and would outweigh another.
    const parents = fields.find((field) => field.name === "parents")!;
    const areStale = name === "subject" && textOf(parents) === parents.initial;
    store({ [name]: text, ...(areStale && { parents: "" }) });
  }

  const [answered, setAnswered] = useState<Answered>();
  const lastAsked = useRef(asked);
  async function submit() {
    lastAsked.current = asked;
    const show = (answer: Omit<Answered, "asked">) => lastAsked.current === asked && setAnswered({ asked, ...answer });
    try {
      const request = { ...type, ...requestOf(fields.map((field) => [field, textOf(field)])) };
      const outcome = await ask<Prediction>("predict", request);
      show({ outcome });
      // This may read the workflow's whole history, so the answer does not wait for it.
      show({ outcome, doubts: await ask<Doubt[]>("doubts", request).catch(() => [UNCHECKED]) });
    } catch (error) {
      show({ outcome: error as Error });
    }
  }
  useEffect(() => void (isInAddress && submit()), []);

  const { outcome, doubts } = answered ?? {};
  const isStale = answered && answered.asked !== asked;
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        store();
        void submit();
      }}
    >
      {groups.map(([legend, inGroup]) => (
        <fieldset key={legend}>
          <legend>{legend}</legend>
          {inGroup.map((field) => (
            <Input key={field.name} field={field} text={textOf(field)} onChange={(text) => change(field, text)} />
          ))}
        </fieldset>
      ))}
      <button type="submit" class="primary">
        Predict
      </button>
      <div role="status" class="outcome">
        {isStale && <p class="notice quiet">Out of date: the fields have changed since. Predict again.</p>}
        <div class={isStale ? "stale" : undefined}>
          {outcome instanceof Error ? (
            <Problem>{inFormsWords(outcome.message, fields)}</Problem>
          ) : (
            outcome && <Answer prediction={outcome} doubts={doubts} fields={fields} />
          )}
        </div>
      </div>
    </form>
  );
}

const UNCHECKED: Doubt = { text: "The subject, the upstream ids and the machine could not be checked." };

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
