import type { HoldUp } from "@runcast/contract";
import { largestOf, rounded, sum } from "@runcast/model";
import { longestChain } from "../workflow/graph.ts";
import type { Node } from "./layout.ts";
import type { Scenario } from "./outlook.ts";
import { type Bundle, type Present, type SeenStage, tasksIn } from "./present.ts";
import { lengthOf } from "./shape.ts";
import { GRACE_SECONDS } from "./survey.ts";

/** As multiples of the longest that such a task or silence has lasted. */
const LATE_FACTOR = 1.5;
const STALLED_FACTOR = 3;
/** Where the longest chain takes less of the time left than this, the tasks are mostly waiting for slots. */
const MIN_CHAIN_SHARE = 0.75;

export type Chain = { node: Node; seconds: number }[];

export function chainOf({ plan: { nodes }, played }: Scenario): Chain {
  const seconds = nodes.map(({ lag }, at) => lag + played.lengths[at]!);
  return longestChain({ steps: nodes, order: nodes.keys() }, seconds)
    .map((at) => ({ node: nodes[at]!, seconds: seconds[at]! }))
    .filter(({ node }) => node.piece);
}

/** What the finish waits for most, and whether that has taken so long that the run counts as stalled. */
export function holdUpOf(
  present: Present,
  scenarios: Scenario[],
  chain: Chain,
): { holdingUp?: HoldUp; isStalled?: boolean } {
  const stages = [...present.stages.values()];
  const next = chain[0]?.node;
  if (stages.every(({ running }) => running.length === 0)) {
    const queued = stages.find((stage) => stage.queued.length > 0);
    if (queued) return { holdingUp: queueHoldUp(queued) };
    if (!next) return {};
    const quiet = present.now - present.shape.seconds;
    const longest = largestOf(scenarios.map(({ plan }) => plan.blueprint.shape.longestSilence));
    const summary = `Nothing is running, and ${next.task} is expected next.`;
    const holdingUp = { cause: "wait", summary, task: next.task, elapsedSeconds: rounded(quiet) } as const;
    return { holdingUp, isStalled: present.started > 0 && isStall(quiet, longest) };
  }

  const [late] = stages.flatMap((stage) => latenessIn(stage, scenarios) ?? []).sort((a, b) => b.factor - a.factor);
  if (late) {
    const { stage, bundle, factor, longest } = late;
    const summary = `${nameOf(stage.task, bundle)} has run ${factor.toFixed(1)} times as long as the slowest such task should.`;
    // A task may only be larger than any before it. It takes others of this run that ended in time to rule that out.
    const hasPeers = stage.finished.length > 0 || (tasksIn(stage.running) === 1 && present.shape.spans.length > 0);
    const isWaiting = stages.some(({ queued }) => queued.length > 0);
    return {
      holdingUp: { cause: "late-task", summary, ...fieldsOf(stage.task, bundle) },
      isStalled: hasPeers && !isWaiting && isStall(bundle.elapsed, longest),
    };
  }
  if (!next) return {};
  const { plan, played } = scenarios[0]!;
  if (next.piece!.state === "running" && sum(chain.map(({ seconds }) => seconds)) >= MIN_CHAIN_SHARE * played.seconds) {
    const summary = `The finish waits for ${nameOf(next.task, next.piece!)}.`;
    return { holdingUp: { cause: "chain", summary, ...fieldsOf(next.task, next.piece!) } };
  }
  const waiting = new Map<string, number>();
  for (const { task, piece } of plan.nodes) {
    if (piece && piece.state !== "running")
      waiting.set(task, (waiting.get(task) ?? 0) + piece.tasks * piece.width * piece.seconds.median);
  }
  const [task] = [...waiting].sort((a, b) => b[1] - a[1])[0] ?? [next.task];
  return {
    holdingUp: { cause: "slots", summary: `Tasks are waiting for their turn, above all those of ${task}.`, task },
  };
}

function queueHoldUp({ task, queued }: SeenStage): HoldUp {
  const summary = `Nothing is running, and ${nameOf(task, queued[0]!)} waits in the queue.`;
  return { cause: "queue", summary, ...fieldsOf(task, queued[0]!) };
}

/** Its oldest running task, if that has far outlasted its own prediction and its likes, here and in earlier runs. */
function latenessIn(stage: SeenStage, scenarios: Scenario[]) {
  const [bundle] = stage.running;
  if (!bundle) return undefined;
  const earlier = scenarios.flatMap(({ plan: { blueprint, matches, pace } }) => {
    const usual = blueprint.stages.find(({ task }) => matches.get(task) === stage);
    return usual ? usual.lengths.at(-1)! * Math.max(1, pace.ofFinished) : [];
  });
  const longest = largestOf([...earlier, ...stage.finished.map(lengthOf)], bundle.predicted?.p95);
  const factor = bundle.elapsed / Math.max(1, longest);
  return longest >= 0 && factor > LATE_FACTOR ? { stage, bundle, factor, longest } : undefined;
}

type Named = Pick<Bundle, "event" | "elapsed">;

const nameOf = (task: string, { event }: Named) =>
  event?.subject === undefined ? task : `${task} of ${event.subject}`;

function fieldsOf(task: string, { event, elapsed }: Named) {
  return { task, id: event?.id, subject: event?.subject, elapsedSeconds: rounded(elapsed) };
}

function isStall(seconds: number, longestUsual: number): boolean {
  return seconds > Math.max(STALLED_FACTOR * longestUsual, longestUsual + GRACE_SECONDS);
}
