import { changeText, gibHoursText } from "@runcast/decisions";
import type { Account, Accounts, Stage } from "@runcast/evaluation";
import { SACCT_COMMAND } from "@runcast/importers";
import { type Block, finding, type Section, table, text } from "@runcast/studies/report";
import { percent } from "../terminal.ts";
import { counted, riskText, whole } from "../wording.ts";
import type { ReplaySavings } from "./result.ts";

const WHERE_LIMITS_ARE = [
  "From Nextflow, replay execution_report.html in place of the default trace, or add cpus, memory, time and peak_rss to trace.fields.",
  `From Slurm, sacct needs Timelimit, ReqMem and MaxRSS, as in: ${SACCT_COMMAND}`,
  "Events state them as limits and usage.peakMemoryBytes.",
];

const changeOf = (account?: Account) => account?.own && changeText(account.own.reserved, account.runcast.reserved);

/** Such as "40% less memory and 90% less time". Empty where the history states no limits. */
function effectsOf({ memoryBytes, seconds }: Accounts): string {
  const effects = [
    changeOf(memoryBytes) && `${changeOf(memoryBytes)} memory`,
    changeOf(seconds) && `${changeOf(seconds)} time`,
  ];
  return effects.filter(Boolean).join(" and ");
}

/** What would have been saved and killed, and whether that was within the risk. It opens the report. */
export function savingsSummary(savings: ReplaySavings): string[] {
  const { total, changedRuns, killedRuns, succeededRuns, outlook } = savings;
  const next = outlook.laterRuns ?? outlook.repeatedRun;
  const saved = effectsOf(total)
    ? `Runcast would have reserved ${effectsOf(total)} than your own limits.`
    : "The history states no limits, so there is no saving to show; see below for what to add.";
  if (changedRuns === 0 && !next?.changedRuns) return [saved, "No task was asked about after a like one had finished."];
  return [
    saved,
    `It would have set the limits of ${whole(changedRuns)} of ${counted(succeededRuns, "task")}, and killed ${killsText(savings)}.`,
    ...(killedRuns > 0 ? [riskVerdict(savings)] : []),
    ...(next && effectsOf(next)
      ? [
          `${outlook.laterRuns ? "After the first run" : "On a second run of the same tasks"} it would reserve ${effectsOf(next)}.`,
        ]
      : []),
  ];
}

function killsText({ changedRuns, killedRuns }: Stage): string {
  return killedRuns === 0 ? "none" : `${whole(killedRuns)} (${percent(killedRuns / changedRuns)})`;
}

function riskVerdict({ changedRuns, killedRuns, risk, goal }: ReplaySavings): string {
  if (goal === "least-waste") return "For least waste, some kills are left to the retries.";
  return killedRuns > risk * changedRuns
    ? `That misses the ${riskText(risk)} risk that was asked for.`
    : `That is within the ${riskText(risk)} risk that was asked for.`;
}

/** On the page as in the terminal, since either may be all that is read. */
export function missingLimitsBlocks({ total }: { total: Accounts }): Block[] {
  const lacking = [!total.memoryBytes?.own && "memory", !total.seconds?.own && "time"].filter(Boolean);
  if (lacking.length === 0) return [];
  return [
    finding(`The saving of ${lacking.join(" and ")} cannot be counted: no task states both its own limit and its use.`),
    ...WHERE_LIMITS_ARE.map(text),
  ];
}

/** The first run, a run after it, and the gain from resizing, apart. */
export function outlookSections({ outlook }: ReplaySavings): Section[] {
  const { firstRun, laterRuns, repeatedRun, atSubmission, atStart } = outlook;
  const stages: [string, Stage | undefined][] = [
    ["The first run", firstRun],
    ["The runs after it", laterRuns],
    ["The same run again", repeatedRun],
    ["All, asked at submission", atSubmission],
    ["All, resized while waiting", atStart],
  ];
  const rows = stages.flatMap(([name, stage]) => (stage && effectsOf(stage) ? [rowOf(name, stage)] : []));
  if (rows.length === 0) return [];
  const notes = [
    firstRun &&
      "A first run begins with no history, and a task that is submitted before a like one has finished keeps its own limits. The rows for runs are asked at submission.",
    repeatedRun &&
      "The history has one run, so it was replayed twice. A run on other samples will save less than this.",
  ];
  const blocks = [
    table(["Tasks", "Memory", "Memory with no advice", "Time", "Limits set", "Killed"], rows),
    ...notes.flatMap((note) => (note ? text(note) : [])),
    ...resizingBlocks(atSubmission?.memoryBytes, atStart?.memoryBytes),
  ];
  return [{ title: "When it saves", blocks }];
}

function rowOf(name: string, stage: Stage): string[] {
  const { memoryBytes, seconds, changedRuns } = stage;
  const unadvised = memoryBytes?.own?.reserved ? memoryBytes.runcast.reservedByOthers / memoryBytes.own.reserved : null;
  return [
    name,
    changeOf(memoryBytes) ?? "-",
    percent(unadvised),
    changeOf(seconds) ?? "-",
    whole(changedRuns),
    killsText(stage),
  ];
}

function resizingBlocks(atSubmission?: Account, atStart?: Account): Block[] {
  if (!atSubmission?.own || !atStart) return [];
  const gain = atSubmission.runcast.reserved - atStart.runcast.reserved;
  if (gain <= 0) return [text("Resizing jobs while they wait would have saved no more memory.")];
  return [
    finding(
      `Resizing jobs while they wait would have saved a further ${gibHoursText(gain)} GiB-hours, ${percent(gain / atSubmission.own.reserved)} of what your limits reserved.`,
    ),
    text("On Slurm, runcast sync slurm --resize does that, by asking again until each job starts."),
  ];
}
