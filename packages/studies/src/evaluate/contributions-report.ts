import { groupBy } from "@runcast/model";
import { shortName } from "../parameters.ts";
import { barsByName, COLOURS } from "../report/charts.ts";
import { charts, type Section, table, text } from "../report/report.ts";
import { signedPoints, whyNoErrors } from "../wording.ts";
import { meanRae } from "../work/scoring.ts";
import type { Contribution } from "./contributions.ts";
import type { TaskEvaluation } from "./evaluate.ts";

const TITLE = "What each parameter contributes";
const KNOWN = { before: "before the run", after: "after the run" };
const NAMED_PER_TASK = 3;

export function contributionsSection(tasks: readonly TaskEvaluation[]): Section {
  const all = tasks.flatMap(({ contributions = [] }) => contributions).filter(({ raeRise }) => raeRise !== null);
  if (all.length === 0) {
    const reason = whyNoErrors(tasks) ?? "No parameter varies from run to run, so none can be left out.";
    return { title: TITLE, blocks: [text(reason)] };
  }
  const means = [...groupBy(all, ({ parameter }) => parameter)]
    .map(([parameter, each]) => ({
      name: shortName(parameter),
      known: each[0]!.knownBeforeRun ? KNOWN.before : KNOWN.after,
      types: each.length,
      rise: meanRae(each.map(({ raeRise }) => raeRise))!,
    }))
    .sort((a, b) => b.known.localeCompare(a.known) || b.rise - a.rise);

  const chart = barsByName({
    caption: "Rise in error without the parameter",
    axis: { label: "RAE (points)", percent: true, nice: true },
    series: [
      { name: KNOWN.before, colour: COLOURS.blue },
      { name: KNOWN.after, colour: COLOURS.grey },
    ],
    values: means.map(({ name, known, rise }) => ({ name, series: known, value: rise, label: signedPoints(rise) })),
  });
  const isOneTask = tasks.length === 1;
  const byTask = tasks.map(({ name, contributions = [] }) => [
    name,
    leading(contributions.filter(({ knownBeforeRun }) => knownBeforeRun)),
    leading(contributions.filter(({ knownBeforeRun }) => !knownBeforeRun)),
  ]);
  return {
    title: TITLE,
    blocks: [
      text(
        "How many points the forest's RAE rises when it is fitted without the parameter. Usage is taken from a forest that is shown measured usage, the rest from one that has none. Parameters that stand in for each other all score near zero, so each family (*) is also left out as a whole.",
      ),
      table(
        ["Parameter", "Known", ...(isOneTask ? ["Rise"] : ["Mean rise", "Task types"])],
        means.map(({ name, known, types, rise }) => [
          name,
          known,
          signedPoints(rise),
          ...(isOneTask ? [] : [String(types)]),
        ]),
        2,
      ),
      charts(chart),
      ...(isOneTask ? [] : [table(["Task", "Greatest before the run", "Greatest after the run"], byTask, 3)]),
    ],
  };
}

function leading(contributions: Contribution[]): string {
  const named = contributions.filter(({ raeRise }) => (raeRise ?? 0) >= 0.005).slice(0, NAMED_PER_TASK);
  return named.map(({ parameter, raeRise }) => `${shortName(parameter)} ${signedPoints(raeRise)}`).join(", ") || "-";
}
