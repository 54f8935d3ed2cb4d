import {
  DEFAULT_WORKFLOW,
  type ForgetRequest,
  parseWith,
  queuesRequestSchema,
  taskKey,
  waitRequestSchema,
  withoutNulls,
} from "@runcast/contract";
import { needing, valueOrThrow } from "@runcast/service-kit";
import { forgetJobs } from "@runcast/store";
import type { Job } from "@runcast/waits";
import { batched, type Method } from "./method.ts";
import { matches } from "./operators/forget.ts";
import type { View } from "./view.ts";

const parseWaitRequest = (value: unknown) => parseWith(waitRequestSchema, withoutNulls(value));

export const wait = batched(parseWaitRequest, async (requests, view) => {
  await view.refreshQueues();
  const nowMs = Date.now();
  return requests.map((request) => view.queues.answer(request, nowMs));
});

export const queues: Method = async (params, view) => {
  const { cluster } = valueOrThrow(parseWith(queuesRequestSchema, params ?? {}));
  await view.refreshQueues();
  return view.queues.list(Date.now(), cluster);
};

/** Deletes the jobs of what has just been forgotten. Some jobs belong to no task type, and go with their workflow. */
export async function forgetInQueues(view: View, request: ForgetRequest): Promise<void> {
  const { workflow = DEFAULT_WORKFLOW, workflowPattern, task, pattern = "*", oneOffs } = request;
  const isNamed = (job: Job) =>
    (workflowPattern === undefined ? job.workflow === workflow : matches(workflowPattern, job.workflow)) &&
    (task === undefined ? matches(pattern, job.task) : job.task === task) &&
    !(oneOffs && view.knowledge.task(taskKey(job)));
  await view.refreshQueues();
  const keys = [...view.queues.jobs()].filter(isNamed).map(({ key }) => key);
  await needing("Redis", forgetJobs(view.store, keys));
}
