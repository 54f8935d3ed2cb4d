import type { Savings, SavingsGroup, SavingsRequest } from "@runcast/contract";
import { changeText, gibHoursText, hoursText, savingsByMode } from "@runcast/decisions";
import { parseDuration } from "@runcast/importers";
import { z } from "zod";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { show } from "../planning/output.ts";
import { paragraph, textTable } from "../terminal.ts";
import { counted, whole } from "../wording.ts";

export type SavingsOptions = ConnectionOptions &
  SavingsRequest & { by: NonNullable<SavingsRequest["by"]>; json?: boolean };

const SHOWN_ROWS = 20;
const TITLES = { made: "Made", wouldHave: "Would have been made (log-only)" };

export async function printSavings({ data, json, since, until, ...request }: SavingsOptions): Promise<void> {
  const period = { since: timeOf("--since", since), until: timeOf("--until", until) };
  const savings = await connect({ data }).savings({ ...request, ...period });
  show(savings, { json }, () => [sectionsOf(savings, request.by).filter(Boolean).join("\n\n")]);
}

/** A date, or a time without a zone, is in this machine's zone. */
function timeOf(flag: string, text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  const time = z.iso.date().safeParse(text).success ? `${text}T00:00:00` : text;
  if (z.iso.datetime({ offset: true, local: true }).safeParse(time).success) return new Date(time).toISOString();
  const ageSeconds = /[a-z]$/i.test(text) ? parseDuration(text, "point") : undefined;
  if (ageSeconds === undefined)
    throw new Error(`${flag} must be a date such as 2026-03-01, an ISO time, or an age such as 7d, not "${text}"`);
  return new Date(Math.max(0, Date.now() - 1000 * ageSeconds)).toISOString();
}

function sectionsOf({ total, groups, omittedGroups, keptSince }: Savings, by: string) {
  const isMixed = groups.some(({ workflow }) => workflow !== groups[0]!.workflow);
  const nameOf = ({ workflow, name }: SavingsGroup) => `${isMixed ? `${workflow}/` : ""}${name ?? `(no ${by})`}`;
  const table = (
    title: string,
    headings: string[],
    all: SavingsGroup[],
    cellsOf: (group: SavingsGroup) => string[],
  ) => {
    if (all.length === 0) return undefined;
    const rows = all.slice(0, SHOWN_ROWS).map((group) => [nameOf(group), ...cellsOf(group)]);
    const rest = all.length > SHOWN_ROWS ? `\nAnd ${whole(all.length - SHOWN_ROWS)} more, which --json lists.` : "";
    return `${title}:\n${textTable([by, ...headings], rows, { textColumns: 1 })}${rest}`;
  };
  const outcomes = (["made", "wouldHave"] as const).map((kind) =>
    table(
      TITLES[kind],
      ["attempts", "own GiB-h", "advised GiB-h", "memory", "time", "kills", "lost core-h"],
      groups.filter((group) => group[kind].attempts > 0),
      ({ [kind]: outcome }) => [
        whole(outcome.attempts),
        gibHoursText(outcome.ownByteSeconds),
        gibHoursText(outcome.advisedByteSeconds),
        changeText(outcome.ownByteSeconds, outcome.advisedByteSeconds) ?? "-",
        changeText(outcome.ownSeconds, outcome.advisedSeconds) ?? "-",
        whole(outcome.kills),
        hoursText(outcome.lostCoreSeconds),
      ],
    ),
  );
  const idleCores = table(
    `Idle cores, which advice does not change (${hoursText(total.idleCoreSeconds)} of ${hoursText(total.coreSeconds)} core-hours)`,
    ["core-h", "idle core-h"],
    groups.filter((group) => group.idleCoreSeconds > 0).sort((a, b) => b.idleCoreSeconds - a.idleCoreSeconds),
    ({ coreSeconds, idleCoreSeconds }) => [hoursText(coreSeconds), hoursText(idleCoreSeconds)],
  );
  return [
    ...savingsByMode(total).map(paragraph),
    total.attempts === 0 && "`runcast replay FILE` estimates from a history what advice would save.",
    keptSince && `Sums from before ${keptSince} are no longer all kept.`,
    ...outcomes,
    idleCores,
    omittedGroups > 0 && `The tables leave out the smallest ${counted(omittedGroups, by)}.`,
    total.made.kills + total.wouldHave.kills > 0 && "`runcast decisions --killed` lists the kills.",
  ];
}
