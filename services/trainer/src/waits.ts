import { messageOf } from "@runcast/service-kit";
import { type QueueReplica, type Store, settleWaitTraining } from "@runcast/store";
import { fitWaitModel, isTrainingDue, type WaitModel } from "@runcast/waits";

export interface WaitTraining {
  cluster: string;
  seconds: number;
  failure?: string;
}

/** Fits and stores the wait models that are due. A fit that fails is tried again only after the next change. */
export async function trainWaits(store: Store, replica: QueueReplica): Promise<WaitTraining[]> {
  await replica.catchUp();
  const { queues, position } = replica;
  const changed = new Map<string, WaitModel | undefined>();
  const trainings: WaitTraining[] = [];
  for (const name of queues.models.keys()) if (!queues.clusters.has(name)) changed.set(name, undefined);
  for (const [name, cluster] of queues.clusters) {
    if (!isTrainingDue(cluster, queues.models.get(name))) continue;
    const startedAtMs = Date.now();
    let failure: string | undefined;
    try {
      changed.set(name, fitWaitModel(cluster));
    } catch (error) {
      failure = messageOf(error);
    }
    trainings.push({ cluster: name, seconds: (Date.now() - startedAtMs) / 1000, failure });
  }
  await settleWaitTraining(store, position, changed);
  return trainings;
}
