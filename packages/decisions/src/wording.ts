// The sentences and figures that the server, the command and the dashboard all give. A browser loads this file.
import type { Advice, Decision, Outcome, Sums } from "@runcast/contract";

const HOUR_SECONDS = 3_600;
const GIBIBYTE = 2 ** 30;

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

const figure = (amount: number) => (Math.abs(amount) >= 100 ? whole : threeDigits).format(amount);
const attempts = (count: number) => `${whole.format(count)} ${count === 1 ? "attempt" : "attempts"}`;

export const hoursText = (seconds: number) => figure(seconds / HOUR_SECONDS);
export const gibHoursText = (byteSeconds: number) => hoursText(byteSeconds / GIBIBYTE);

type Resource = "seconds" | "memoryBytes";

/** Memory is in powers of two, as schedulers count it. */
const UNITS: Record<Resource, [size: number, name: string][]> = {
  seconds: [
    [HOUR_SECONDS, "h"],
    [60, "min"],
    [1, "s"],
  ],
  memoryBytes: [
    [GIBIBYTE, "GiB"],
    [2 ** 20, "MiB"],
  ],
};

export function limitText(resource: Resource, amount: number | null | undefined, absent = "–"): string {
  if (typeof amount !== "number") return absent;
  const [size, name] = UNITS[resource].find(([least]) => amount >= least) ?? UNITS[resource].at(-1)!;
  return `${figure(amount / size)} ${name}`;
}

export function limitsText({ seconds, memoryBytes }: Pick<Advice, Resource>): string {
  return (seconds ?? memoryBytes ?? undefined) === undefined
    ? "–"
    : `${limitText("seconds", seconds)}, ${limitText("memoryBytes", memoryBytes)}`;
}

const ENDINGS = { timeout: "timed out", memory: "out of memory", preempted: "preempted", error: "failed" };

export function endingText({ status, endReason, resizes }: Decision): string {
  // An engine reports its job's end under an id of its own, so such an entry may never hear of it.
  if (status === "queued" && resizes) return "asked again in the queue";
  return endReason && status !== "succeeded" ? ENDINGS[endReason] : status;
}

/** Such as "80% less". Undefined where the tasks state no limit of their own. */
export function changeText(own: number, advised: number): string | undefined {
  if (own === 0) return undefined;
  // A limit is never cut to nothing, so a cut is never rounded up to all of it.
  const percent =
    advised > own ? Math.round(100 * (advised / own - 1)) : Math.min(99, Math.round(100 * (1 - advised / own)));
  return `${whole.format(percent)}% ${advised > own ? "more" : "less"}`;
}

export const savingsSummary = (sums: Sums) => savingsByMode(sums).join(" ");

/** A sentence or two for each mode. What was saved and what would have been saved are never added up. */
export function savingsByMode({ attempts: all, made, wouldHave }: Sums): string[] {
  if (all === 0) return ["No task that asked for limits has ended."];
  const switchedOff = all - made.attempts - wouldHave.attempts;
  const sentences = [
    made.attempts > 0 && outcomeText(made, "Advice", ""),
    wouldHave.attempts > 0 && outcomeText(wouldHave, "Log-only: advice", "would have "),
    switchedOff > 0 && `Advice was off for ${attempts(switchedOff)}.`,
  ];
  return sentences.filter((sentence) => sentence !== false);
}

function outcomeText(outcome: Outcome, subject: string, would: string): string {
  const { changed, ownByteSeconds, advisedByteSeconds, ownSeconds, advisedSeconds, kills, lostCoreSeconds } = outcome;
  if (changed === 0) return `${subject} ${would}changed no limit in ${attempts(outcome.attempts)}.`;
  const [memory, time] = [changeText(ownByteSeconds, advisedByteSeconds), changeText(ownSeconds, advisedSeconds)];
  const effects = [
    memory &&
      `${memory} memory (${gibHoursText(advisedByteSeconds)} GiB-hours instead of ${gibHoursText(ownByteSeconds)})`,
    time && `${time} time`,
  ].filter(Boolean);
  const reserved = effects.length > 0 ? `, reserving ${effects.join(" and ")}` : "";
  const cost = kills > 0 ? `${attempts(kills)}, at a cost of ${hoursText(lostCoreSeconds)} core-hours` : "none";
  return `${subject} ${would}changed the limits of ${whole.format(changed)} of ${attempts(outcome.attempts)}${reserved}. It ${would}killed ${cost}.`;
}
