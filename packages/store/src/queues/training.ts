import { taskKey } from "@runcast/contract";
import type { WaitModel } from "@runcast/waits";
import { script } from "../script.ts";
import type { Store } from "../store.ts";
import type { QueueReplica } from "./replica.ts";

/** The one job on the training queue that fits whichever wait models are due. No workflow can have an empty name. */
export const WAIT_TRAINING = { key: taskKey({ workflow: "", task: "waits" }), reason: "growth" } as const;

const settle = script("queues/settle");

/** Whether jobs have changed since a trainer last looked at them. */
export async function isWaitTrainingPending({ home: { redis, keys } }: Store): Promise<boolean> {
  const [head, trainedThrough] = await redis.hmget(keys.queueState, "head", "trainedThrough");
  return Number(head) > Number(trainedThrough);
}

/** By cluster, its new model, or undefined to delete the one that it has. */
export async function settleWaitTraining(
  { home }: Store,
  position: QueueReplica["position"],
  models: Map<string, WaitModel | undefined>,
): Promise<void> {
  await settle(home, position, { args: [...models].flatMap(([cluster, model]) => [cluster, model?.save() ?? ""]) });
}
