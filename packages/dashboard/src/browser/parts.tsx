import type { TaskType } from "@runcast/contract";
import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef } from "preact/hooks";
import type { Health } from "../health.ts";
import { taskQuery } from "./route.ts";

export type Tone = "bad" | "warning" | "held" | "quiet" | "active" | "good";

export interface Look {
  label: string;
  tone: Tone;
  meaning?: string;
}

export const HEALTH: Record<Health, Look> = {
  killed: { label: "Being killed", tone: "bad", meaning: "Many of its latest runs ran out of time or memory" },
  drifting: { label: "Drifting", tone: "bad", meaning: "Its times have changed, and predictions are catching up" },
  overdue: { label: "Overdue", tone: "warning", meaning: "One of its tasks is running past the 95% quantile" },
  held: { label: "Held", tone: "held", meaning: "Rolled back, and not trained until someone asks" },
  learning: { label: "Learning", tone: "quiet", meaning: "No model yet, so its past runs answer" },
  steady: { label: "Steady", tone: "good", meaning: "It has a model, and no drift" },
};

export function Badge({ look: { label, tone, meaning } }: { look: Look }) {
  return (
    <span class={`badge ${tone}`} title={meaning}>
      {label}
    </span>
  );
}

/** Takes the focus when its page opens, so that a keyboard or a screen reader goes on from there. */
export function Title({ children }: { children: string }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = `${children} · Runcast`;
    if (location.hash) heading.current?.focus({ preventScroll: true });
  }, [children]);
  return (
    <h1 ref={heading} tabIndex={-1}>
      {children}
    </h1>
  );
}

export function Card({ title, note, children }: { title: string; note?: string; children?: ComponentChildren }) {
  const id = useId();
  return (
    <section class="card" aria-labelledby={id}>
      <header>
        <h2 id={id} class="name">
          {title}
        </h2>
        {note && <p class="name muted">{note}</p>}
      </header>
      {children}
    </section>
  );
}

interface TileProps {
  label: string;
  value: string;
  note?: string;
  tone?: Tone;
  /** Stands beside the value. */
  children?: ComponentChildren;
}

export function Tile({ label, value, note, tone, children }: TileProps) {
  return (
    <div class="tile">
      <dt>{label}</dt>
      <dd class={`value together ${tone ?? ""}`}>
        {value}
        {children}
      </dd>
      <dd class="muted">{note}</dd>
    </div>
  );
}

export function TaskLink({ type }: { type: TaskType }) {
  return (
    <>
      <a class="name" href={`#/${taskQuery(type)}`}>
        {type.task}
      </a>{" "}
      <span class="name muted">{type.workflow}</span>
    </>
  );
}

export function Bar({ share, tone }: { share: number; tone?: Tone }) {
  return (
    <span class={`bar ${tone ?? ""}`} aria-hidden="true">
      <span style={{ width: `${100 * Math.min(1, share)}%` }} />
    </span>
  );
}

export function Problem({ children }: { children: ComponentChildren }) {
  return (
    <p class="notice bad name" role="alert">
      {children}
    </p>
  );
}

/** A command to copy. Whatever a name holds, a shell takes it as one word. */
export function CommandLine({ words }: { words: string[] }) {
  const quoted = (word: string) => (/^[\w.:/=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return <code class="name">runcast {words.map(quoted).join(" ")}</code>;
}

export function ProvisionalNotice() {
  return (
    <p class="notice warning">
      These figures are provisional. Imported history is still being learned and scored, and they will change.
    </p>
  );
}

/** In place of what has not arrived. */
export function Pending({ error }: { error?: Error }) {
  return error ? <Problem>{error.message}.</Problem> : <p class="muted">Loading…</p>;
}
