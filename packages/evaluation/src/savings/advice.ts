import { isSucceeded, type LimitsRequest, type SucceededEvent, type TaskEvent, type TaskSpec } from "@runcast/contract";
import { Experience, perResource } from "@runcast/model";
import { limitAdvice } from "@runcast/planning";
import { type AskTime, scheduleOf, specOf } from "../schedule.ts";
import { type Limits, ownLimitOf } from "./accounts.ts";

export type Aim = Partial<Pick<LimitsRequest, "risk" | "goal">>;
export type AdviceFor = (run: SucceededEvent) => Limits | undefined;

export const attemptKey = ({ workflow, id }: TaskEvent) => JSON.stringify([workflow, id]);

/** What a task would have asked. One that ran under advice already would have asked with its own limits. */
export const limitsRequestOf = (event: TaskEvent, aim?: Aim) => ({
  ...specOf(event),
  limits: perResource((resource) => ownLimitOf(event, resource)),
  ...aim,
});

/** Replays the limits alone, which need no model. Without `askAt` it only learns, for what is asked afterwards. */
export function replayLimits(events: Iterable<TaskEvent>, askAt: AskTime | undefined, aim: Aim) {
  const workflows = new Map<string, Experience>();
  const experienceOf = ({ workflow }: TaskSpec) =>
    workflows.get(workflow) ?? workflows.set(workflow, new Experience()).get(workflow)!;
  const ask = (request: TaskSpec): Limits => {
    const prediction = { seconds: null, basis: "none", samples: 0 } as const;
    const { seconds, memoryBytes } = limitAdvice(
      { ...request, ...aim },
      { prediction, experience: experienceOf(request) },
    );
    return { seconds, memoryBytes };
  };
  const advised = new Map<string, Limits>();
  for (const { action, event, atMs } of scheduleOf(events, askAt ?? "start", false).steps) {
    if (askAt && action === "ask" && isSucceeded(event)) advised.set(attemptKey(event), ask(limitsRequestOf(event)));
    if (action === "finish") experienceOf(event).learn(event, atMs, true);
  }
  const adviceFor: AdviceFor = (run) => advised.get(attemptKey(run));
  return { adviceFor, askAfterwards: ask };
}
