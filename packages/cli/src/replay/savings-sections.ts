import type { TaskType } from "@runcast/contract";
import {
  type Account,
  type Cost,
  type IdleCores,
  POLICIES,
  type Policy,
  RESOURCES,
  type Savings,
} from "@runcast/evaluation";
import type { Resource } from "@runcast/model";
import {
  type Block,
  barsByName,
  type Chart,
  COLOURS,
  charts,
  finding,
  type Section,
  table,
  text,
} from "@runcast/studies/report";
import { percent } from "../terminal.ts";
import { counted, figure, type Namer, whole } from "../wording.ts";
import { missingLimitsBlocks } from "./savings-summary.ts";

const HOUR_SECONDS = 3_600;
const SHOWN_TASKS = 10;
/** Beside the largest task type, one that is smaller than this has no visible bar. */
const LEAST_CHARTED_SHARE = 0.02;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
/** A batch system's log has thousands of names. */
const LISTED_TASKS = 500;

const UNITS: Record<Resource, { title: string; unit: string; size: number; lacks: string }> = {
  memoryBytes: { title: "Memory", unit: "GiB-hours", size: 2 ** 30 * HOUR_SECONDS, lacks: "peak memory" },
  seconds: { title: "Wall time", unit: "hours", size: HOUR_SECONDS, lacks: "duration" },
};

const USED = { name: "Used", colour: COLOURS.green };
const LOOKS: Record<Policy, { name: string; colour: string }> = {
  own: { name: "Your limits", colour: COLOURS.grey },
  ruleOfThumb: { name: "Largest + 20%", colour: COLOURS.orange },
  runcast: { name: "Runcast", colour: COLOURS.blue },
};

const METHOD =
  'Each task is given its limits from what had finished before. "Largest + 20%" is the rule of thumb: the most that the task type had needed, plus a fifth, from five runs on. A task without advice keeps your limit. A killed task is tried again under your limit, and the killed attempt counts as reserved: half its duration for memory, the whole limit for time. Time that is reserved and not used is not billed, but it keeps a job waiting in the queue.';

type TaskAccount = TaskType & Account;

const amount = (resource: Resource, value: number) => figure(value / UNITS[resource].size);
const costsOf = (account: Account) =>
  POLICIES.flatMap((policy) => (account[policy] ? [{ policy, ...account[policy] }] : []));

const totalsOf = ({ total }: Savings) =>
  RESOURCES.flatMap((resource) => (total[resource] ? [{ resource, account: total[resource] }] : []));

export function totalSection(savings: Savings): Section {
  const totals = totalsOf(savings);
  const blocks: Block[] = [
    ...missingLimitsBlocks(savings),
    ...totals.map(({ resource, account }) => finding(findingOf(resource, account))),
    charts(...totals.map(({ resource, account }) => totalChart(resource, account))),
    ...notesOn(savings).map(text),
    ...(totals.length > 0 ? [text(METHOD)] : []),
  ];
  return { title: "What it would have saved", blocks };
}

/** Each resource by task type, then the idle cores. */
export function resourceSections(savings: Savings, nameOf: Namer): Section[] {
  return [
    ...totalsOf(savings).flatMap(({ resource }) => sectionsOn(resource, savings, nameOf)),
    ...coreSections(savings.idleCores, nameOf),
  ];
}

function findingOf(resource: Resource, { runs, own, ruleOfThumb, runcast }: Account): string {
  const { title, unit } = UNITS[resource];
  if (runcast.limitedRuns === 0) {
    return `${title}: Runcast would have left all ${counted(runs, "task")} their own limits. It advises once a like run has finished, so replay several runs of the workflow together.`;
  }
  const beside = (other: Cost) => {
    const change = runcast.reserved / other.reserved - 1;
    return Math.abs(change) >= 0.0005
      ? `${percent(Math.abs(change))} ${change < 0 ? "less" : "more"} than`
      : "as much as";
  };
  const kills = ({ killedRuns }: Cost) =>
    killedRuns === 0 ? "none" : `${whole(killedRuns)} (${percent(killedRuns / runs)})`;
  const comparisons = [own && `${beside(own)} your limits`, `${beside(ruleOfThumb)} the largest plus 20%`];
  return `${title}: Runcast would have reserved ${amount(resource, runcast.reserved)} ${unit}, ${comparisons.filter(Boolean).join(" and ")}. Of ${counted(runs, "task")} it would have killed ${kills(runcast)}, and that rule ${kills(ruleOfThumb)}.`;
}

function totalBlocks(resource: Resource, account: Account): Block[] {
  const { unit } = UNITS[resource];
  const { runs, used, runcast } = account;
  const rows = costsOf(account).map(({ policy, reserved, limitedRuns, killedRuns, lostSeconds }) => [
    LOOKS[policy].name,
    amount(resource, reserved),
    percent(reserved > 0 ? used / reserved : null),
    ...[limitedRuns, killedRuns].map(whole),
    figure(lostSeconds / HOUR_SECONDS),
  ]);
  const unadvised = runs - runcast.limitedRuns;
  const warmUp =
    unadvised > 0
      ? ` Runcast left ${whole(unadvised)} of them your limit, and those make up ${amount(resource, runcast.reservedByOthers)} of its ${amount(resource, runcast.reserved)}.`
      : "";
  return [
    text(`In ${unit}. ${counted(runs, "task")} used ${amount(resource, used)}.${warmUp}`),
    table(["Limits", "Reserved", "Share used", "Limits set", "Killed", "Hours lost"], rows),
  ];
}

/** There is room for six characters beside the longest bar. */
const barLabel = (value: number) => (value < 99_999.5 ? figure(value) : COMPACT.format(value));

function barsOf(resource: Resource, account: Account) {
  const bar = (series: string, value: number) => ({
    series,
    value: value / UNITS[resource].size,
    label: barLabel(value / UNITS[resource].size),
  });
  return [
    ...costsOf(account).map(({ policy, reserved }) => bar(LOOKS[policy].name, reserved)),
    bar(USED.name, account.used),
  ];
}

function barChart(caption: string, resource: Resource, accounts: [name: string, account: Account][]): Chart {
  return barsByName({
    caption,
    axis: { label: UNITS[resource].unit, ticks: 4, tickFormat: (value: number) => COMPACT.format(value) },
    series: [...costsOf(accounts[0]![1]).map(({ policy }) => LOOKS[policy]), USED],
    values: accounts.flatMap(([name, account]) => barsOf(resource, account).map((bar) => ({ ...bar, name }))),
  });
}

function totalChart(resource: Resource, account: Account): Chart {
  return {
    ...barChart(`${UNITS[resource].title} reserved and used`, resource, [[counted(account.runs, "task"), account]]),
    isSmall: true,
  };
}

/** Says which runs the figures leave out, and why. */
function notesOn({ total, succeededRuns, recordedKills }: Savings): string[] {
  const notes = RESOURCES.flatMap((resource) => {
    const [account, { title, lacks }] = [total[resource], UNITS[resource]];
    if (!account) return [];
    if (!account.own) {
      return `${title}: only Runcast and the rule are compared, on the ${whole(account.runs)} of ${counted(succeededRuns, "succeeded task")} that both would have limited.`;
    }
    const missing = succeededRuns - account.runs;
    return missing > 0
      ? `${title}: ${whole(missing)} of ${counted(succeededRuns, "succeeded task")} are left out, for want of a limit or of their ${lacks}.`
      : [];
  });
  const { memoryBytes, seconds } = recordedKills;
  if (memoryBytes + seconds > 0) {
    notes.push(
      `Your own limits also killed ${counted(memoryBytes, "attempt")} for memory and ${whole(seconds)} for time. What those needed is unknown, so they are in no figure.`,
    );
  }
  return notes;
}

function sectionsOn(resource: Resource, { total, tasks }: Savings, nameOf: Namer): Section[] {
  const { title } = UNITS[resource];
  const reservedBefore = ({ own, ruleOfThumb }: Account) => (own ?? ruleOfThumb).reserved;
  const accounts = tasks
    .flatMap(({ workflow, task, [resource]: account }) => (account ? [{ workflow, task, ...account }] : []))
    .sort((a, b) => reservedBefore(b) - reservedBefore(a));
  const [largest, listed] = [accounts.slice(0, SHOWN_TASKS), accounts.slice(0, LISTED_TASKS)];
  const hasMore = accounts.length > largest.length;
  const scope = hasMore
    ? `The ${SHOWN_TASKS} of ${counted(accounts.length, "task type")} that reserved most`
    : "By task type";
  const charted = largest.filter((each) => reservedBefore(each) >= LEAST_CHARTED_SHARE * reservedBefore(largest[0]!));
  const overview: Section = {
    title,
    blocks: [
      ...totalBlocks(resource, total[resource]!),
      charts(
        barChart(
          `${title} of the largest task types`,
          resource,
          charted.map((each) => [nameOf(each), each]),
        ),
      ),
      text(`${scope}, with the tasks killed:`),
      taskTable(resource, largest, nameOf),
    ],
  };
  const detail = {
    title: `${title} of ${counted(listed.length, "task type")}`,
    blocks: [taskTable(resource, listed, nameOf)],
    isDetail: true,
  };
  return hasMore ? [overview, detail] : [overview];
}

function taskTable(resource: Resource, accounts: TaskAccount[], nameOf: Namer): Block {
  const policies = costsOf(accounts[0]!).map(({ policy }) => LOOKS[policy].name);
  const rows = accounts.map((account) => [
    nameOf(account),
    whole(account.runs),
    amount(resource, account.used),
    ...costsOf(account).map(({ reserved }) => amount(resource, reserved)),
    whole(account.ruleOfThumb.killedRuns),
    whole(account.runcast.killedRuns),
  ]);
  return table(["Task", "Runs", USED.name, ...policies, "Rule's kills", "Runcast's kills"], rows);
}

function coreSections(idle: IdleCores[], nameOf: Namer): Section[] {
  if (idle.length === 0) return [];
  const title = "Tasks that ask for many more cores than they use";
  const tableOf = (shown: IdleCores[]) =>
    table(
      ["Task", "Runs", "Asked for", "Mean use", "Busy runs' use", "Enough", "Spare core-hours"],
      shown.map((each) => [
        nameOf(each),
        whole(each.runs),
        figure(each.requestedCores),
        each.meanCores.toFixed(1),
        each.busiestCores.toFixed(1),
        whole(each.enoughCores),
        figure(each.spareCoreSeconds / HOUR_SECONDS),
      ]),
    );
  const spareHours = idle.reduce((total, each) => total + each.spareCoreSeconds, 0) / HOUR_SECONDS;
  const blocks = [
    finding(
      `These ask for at least twice the cores that they use. Asking for enough would have freed ${figure(spareHours)} core-hours.`,
    ),
    tableOf(idle.slice(0, SHOWN_TASKS)),
    text(
      "Use is CPU time over run time, and a busy run is one at the 95th percentile. A task that needs all its cores for a short while will take longer with fewer, so try one before you change them all.",
    ),
  ];
  const listed = idle.slice(0, LISTED_TASKS);
  const detail = { title: "More tasks that ask for too many cores", blocks: [tableOf(listed)], isDetail: true };
  return idle.length > SHOWN_TASKS ? [{ title, blocks }, detail] : [{ title, blocks }];
}
