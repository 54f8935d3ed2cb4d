import type { TaskType } from "@runcast/contract";
import type { ComponentChildren } from "preact";
import { useEffect, useId, useRef } from "preact/hooks";
import type { Health } from "../views.ts";
import { taskQuery } from "./route.ts";

export const HEALTH: Record<Health, { label: string; meaning: string }> = {
  drifting: { label: "Drifting", meaning: "Its times have changed, and the error is not yet back to normal" },
  overdue: { label: "Overdue", meaning: "One of its tasks is running past the 95% quantile" },
  held: { label: "Held", meaning: "Rolled back, and not trained until someone asks" },
  learning: { label: "Learning", meaning: "No model yet, so its past runs answer" },
  steady: { label: "Steady", meaning: "It has a model, and no drift" },
};

export function Badge({ health }: { health: Health }) {
  const { label, meaning } = HEALTH[health];
  return (
    <span class={`badge ${health}`} title={meaning}>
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
    scrollTo(0, 0);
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

export function Tile({ label, value, note, tone }: { label: string; value: string; note: string; tone?: Health }) {
  return (
    <div class="tile">
      <dt>{label}</dt>
      <dd class={`value ${tone ?? ""}`}>{value}</dd>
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

export function Bar({ share, tone }: { share: number; tone?: Health }) {
  return (
    <span class={`bar ${tone ?? ""}`} aria-hidden="true">
      <span style={{ width: `${100 * Math.min(1, share)}%` }} />
    </span>
  );
}

export function Problem({ children }: { children: ComponentChildren }) {
  return (
    <p class="notice drifting" role="alert">
      {children}
    </p>
  );
}
