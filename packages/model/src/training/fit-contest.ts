import { USAGE_FIELDS } from "@runcast/contract";
import { REPEAT_FEATURE } from "../context/own-history.ts";
import { familiarityOf } from "../features/familiarity.ts";
import { comesLate } from "../features/features.ts";
import { PARAMETERS } from "../parameters.ts";
import { ContestModel } from "./contest-model.ts";
import { type FitJob, summaryOf } from "./job.ts";
import { prepareHistory } from "./prepare.ts";
import { candidatesFor, standingsAfter } from "./resting.ts";
import { fitView } from "./view.ts";

/** Fits the default model. A `trial` model is only asked about finished runs, so it needs no early view. */
export function fitContestModel(job: FitJob, { isTrial = false } = {}): ContestModel {
  const { runs, request, serving, seed } = job;
  const history = prepareHistory(job);
  const { rows, columns, factors, machines, change } = history;
  // With timestamps, `last-repeats` is the same rule judged fairly: without runs that had not yet finished.
  const hasRepeats = runs.some(({ context }) => REPEAT_FEATURE in context);
  const candidates = candidatesFor(serving?.summary, request.reason, runs.length).filter(
    (name) => name !== "same-input" || !hasRepeats,
  );
  const { lesserEffort } = PARAMETERS.contest;
  const full = fitView(history, columns, {
    seed,
    candidates,
    usageFields: USAGE_FIELDS,
    effort: isTrial ? lesserEffort : 1,
  });
  const earlyColumns = columns.filter(({ column }) => !comesLate(column.name));
  const needsEarlyView = !isTrial && earlyColumns.length < columns.length;
  // Early, only what sets limits is worth a fit of its own.
  const earlyOptions = {
    seed,
    candidates: candidates.filter((name) => name !== "two-stage"),
    usageFields: ["peakMemoryBytes"] as const,
    effort: lesserEffort,
  };

  const heldOut = new Map(rows.map(({ run }, row) => [run, full.heldOut[row]! / factors[row]!]));
  const standings = full.standings();
  return new ContestModel({
    summary: {
      ...summaryOf(job, new Float64Array(runs.map((run) => heldOut.get(run)!))),
      change,
      learner: standings.reduce((best, other) => (other.share > best.share ? other : best)).learner,
      contest: standingsAfter(serving?.summary, standings, runs.length),
      machines,
    },
    familiarity: familiarityOf(runs.map(({ event }) => event)),
    full: full.view,
    early: needsEarlyView ? fitView(history, earlyColumns, earlyOptions).view : undefined,
  });
}
