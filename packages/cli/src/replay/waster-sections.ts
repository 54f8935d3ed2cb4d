import { gibHoursText, hoursText, limitText } from "@runcast/decisions";
import type { Group, Limits } from "@runcast/evaluation";
import { type Section, table, text } from "@runcast/studies/report";
import { type Namer, whole } from "../wording.ts";
import type { ReplaySavings } from "./result.ts";

const SHOWN = 10;

/** What the own limits reserved beyond the use. */
const unused = (account: Group["seconds"]) => (account?.own ? account.own.reserved - account.used : 0);

/** By unused memory where that is known, and else by idle cores, by unused time, and by use. */
function largestWasters<Each extends Group>(groups: Each[]): Each[] {
  const measures = [
    (group: Group) => unused(group.memoryBytes),
    (group: Group) => group.idleCoreSeconds ?? 0,
    (group: Group) => unused(group.seconds),
    (group: Group) => group.memoryBytes?.used ?? 0,
  ];
  const order = (a: Group, b: Group) => measures.reduce((found, measure) => found || measure(b) - measure(a), 0);
  return groups.toSorted(order).slice(0, SHOWN);
}

const wasteOf = ({ memoryBytes, idleCoreSeconds }: Group) => [
  memoryBytes?.own ? gibHoursText(unused(memoryBytes)) : "-",
  idleCoreSeconds === undefined ? "-" : hoursText(idleCoreSeconds),
];
const WASTE_HEADINGS = ["Unused GiB-hours", "Idle core-hours"];

/** A figure stays on one line with its unit. */
const limitsText = ({ memoryBytes, seconds }: Limits) =>
  [limitText("memoryBytes", memoryBytes, ""), limitText("seconds", seconds, "")]
    .filter(Boolean)
    .map((limit) => limit.replace(" ", "\u00a0"))
    .join(", ") || "-";

/** Quoted where a shell would otherwise read it as more than a word. */
const shellWord = (word: string) => (/^[\w.:/=@-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** Who wastes most, what they could ask for, and the commands that apply it. */
export function wasterSections({ tasks, users }: ReplaySavings, nameOf: Namer): Section[] {
  const worst = largestWasters(tasks);
  if (worst.length === 0) return [];
  const workflow = `--workflow ${shellWord(worst[0]!.workflow)}`;
  const byTask = table(
    ["Task", ...WASTE_HEADINGS, "Asks for", "Used at most", "Suggested"],
    worst.map((each) => [
      nameOf(each),
      ...wasteOf(each),
      ...[each.ownLimits, each.largestUse, each.suggested].map(limitsText),
    ]),
  );
  const byUser = table(
    ["User", "Jobs", ...WASTE_HEADINGS, "Unused hours of time"],
    largestWasters(users).map((each) => [
      each.user,
      whole(Math.max(each.seconds?.runs ?? 0, each.memoryBytes?.runs ?? 0)),
      ...wasteOf(each),
      each.seconds?.own ? hoursText(unused(each.seconds)) : "-",
    ]),
  );
  const commands = table(
    ["To", "Run"],
    [
      [
        "Get one task's limits, ready to paste",
        `runcast limits ${shellWord(worst[0]!.task)} ${workflow} --history FILES`,
      ],
      ["Give a running system this history", `runcast import FILES ${workflow}`],
      ["Apply the advice in Nextflow", `runcast config nextflow ${workflow} > runcast.config`],
      ["Apply it in Snakemake or Slurm", "runcast config snakemake --help, or runcast config slurm --help"],
    ],
    2,
  );
  const note = "A suggested limit serves every task of its type in this history. Advice for each task is often lower.";
  return [
    { title: "The largest wasters", blocks: [byTask, text(note), ...(users.length > 0 ? [byUser] : [])] },
    {
      title: "How to apply the limits",
      blocks: [commands, text("FILES stands for the files and options of this replay.")],
    },
  ];
}
