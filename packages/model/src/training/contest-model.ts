import type { TaskSpec } from "@runcast/contract";
import { Design, type SavedDesign } from "../features/design.ts";
import { type Familiarity, warningsFor } from "../features/familiarity.ts";
import { type Context, comesLate, featuresOf } from "../features/features.ts";
import {
  appliedForKind,
  byLevel,
  type Effects,
  type EffectsByLevel,
  kindDeviation,
  machineLabel,
} from "../machines/effects.ts";
import { mean } from "../numbers/statistics.ts";
import type { ModelSummary } from "../state/journal.ts";
import type { Answer, TaskModel } from "./task-model.ts";
import type { View } from "./view.ts";
import { ViewAnswer } from "./view-answer.ts";

interface Parts<V = View> {
  summary: ModelSummary;
  familiarity: Familiarity;
  full: V;
  /** Fitted without what the workflow run itself reveals, for schedulers that ask before the parents have finished. */
  early?: V;
}

export type SavedContestModel = Parts<Omit<View, "design"> & { design: SavedDesign }> & { kind: "contest" };

/** The default model: the blend that won the contest, for the duration and for each runtime parameter. */
export class ContestModel implements TaskModel {
  readonly summary: ModelSummary;
  readonly #parts: Parts;
  readonly #lateColumns: { name: string; presence: number }[];
  readonly #effects: Effects;
  readonly #byLevel: EffectsByLevel;
  /** How much the hosts differ, which is a doubt where a request names none that is known. */
  readonly #hostDeviation: number;

  constructor(parts: Parts) {
    this.summary = parts.summary;
    this.#parts = parts;
    this.#lateColumns = parts.full.design.columns.filter(({ name }) => comesLate(name));
    const { machines = [] } = parts.summary;
    this.#effects = new Map(machines.map((effect) => [effect.label, effect]));
    this.#byLevel = byLevel(machines);
    this.#hostDeviation = Math.sqrt(mean(this.#byLevel.host.map(({ applied }) => applied ** 2))) || 0;
  }

  static load({ summary, familiarity, full, early }: SavedContestModel): ContestModel {
    const loadView = (view: SavedContestModel["full"]) => ({ ...view, design: new Design(view.design) });
    return new ContestModel({ summary, familiarity, full: loadView(full), early: early && loadView(early) });
  }

  save() {
    return { ...this.#parts, kind: "contest" as const };
  }

  answer(spec: TaskSpec, context: Context): Answer {
    const host = this.#effects.get(machineLabel("host", spec.machine) ?? "");
    const ofKind = appliedForKind(this.#effects, spec.machine);
    const question = { spec, context, slowness: ofKind + (host?.applied ?? 0) };
    const features = featuresOf(spec);
    const { full } = this.#parts;
    const view = this.#viewFor(context);
    const ask = (each: View) => new ViewAnswer(each, question, features, this.#parts.familiarity.hasSubjects);
    const asked = ask(view);
    const warnings = warningsFor(spec, this.#parts.familiarity);
    const lacksSubject = warnings.some(({ code, detail }) => code === "missing-input" && detail === "subject");
    return {
      seconds: asked.seconds(
        Math.hypot(host ? 0 : this.#hostDeviation, kindDeviation(this.#byLevel, spec.machine, ofKind)),
      ),
      warnings,
      lacksInputs: lacksSubject || asked.lacksInputs(),
      usageMedians: () => (view === full ? asked.usage() : { ...ask(full).usage(), ...asked.usage() }),
      peakMemoryBytes: () => asked.peakMemoryBytes(),
    };
  }

  #viewFor(context: Context): View {
    const { full, early } = this.#parts;
    if (!early) return full;
    let usual = 0;
    let known = 0;
    for (const { name, presence } of this.#lateColumns) {
      usual += presence;
      if (context[name] !== undefined) known += presence;
    }
    return known >= usual / 2 ? full : early;
  }
}
