import { RPC_QUEUE, RPC_REPLY_PREFIX, type TaskKey } from "@runcast/contract";

/** Raised whenever an older Runcast could misread anything below, the models and the checkpoints included. */
export const STORE_FORMAT = 3;

/** The keys that belong to no shard. No script uses two of them, since a cluster may keep them on different nodes. */
export const KEYS = {
  /** Hash: the `format`, where every release looks for it. */
  format: "runcast:state",
  /** BullMQ's keys, which its scripts need in one slot. */
  queuePrefix: "runcast:{queue}",
  /** Lists, newest first. */
  rejects: "runcast:rejects",
  gaps: "runcast:gaps",
  rpc: RPC_QUEUE,
  replyPrefix: RPC_REPLY_PREFIX,
} as const;

/**
 * A shard's keys. They share a hash tag, so a cluster keeps them on one node, and they are saved and lost together.
 * Users' names appear only JSON-encoded and last, so no name can reach another's key or change the tag.
 */
export function shardKeys(shard: number) {
  const key = (name: string) => `runcast:{${shard}}:${name}`;
  return {
    /** Hash: the format, the number of shards, the totals, the sizes of inbox and journal, the checkpoint's position. */
    state: key("state"),
    /** Stream of batches of notices that the fold has yet to take. */
    inbox: key("inbox"),
    /** Stream of commits, from shortly before the checkpoint. */
    journal: key("journal"),
    /** The position of the last commit. */
    head: key("head"),
    /** List of the pages of a compressed snapshot. */
    checkpoint: key("checkpoint"),
    /** Something that is written in several steps, and then takes its place in one. */
    draft: (name: string) => key(`draft:${name}`),
    /** Hash: how far each Kafka partition and each file of the event log has been stored. */
    positions: key("positions"),
    /** Sorted sets of id digests by event time. */
    finishedIds: (workflow: string) => key(`finished-ids:${JSON.stringify(workflow)}`),
    startedIds: (workflow: string) => key(`started-ids:${JSON.stringify(workflow)}`),
    /** Hash: per set of finished ids, the event time of the newest id that it has let go. */
    horizons: key("horizons"),
    /** List of the events that could not be learned, oldest first. */
    setAside: key("set-aside"),
    /** Sets of task keys. A pool holds the runs of a workflow's one-off names. */
    taskTypes: key("task-types"),
    pools: key("pools"),
    /** Sorted sets of runs, and of packs of runs, by event time. */
    succeeded: (task: TaskKey) => key(`succeeded:${task}`),
    unsuccessful: (task: TaskKey) => key(`unsuccessful:${task}`),
    /** Hash: the number of runs in each of those sets. */
    runCounts: key("run-counts"),
    /**
     * Hash: `serving` and `latest` versions, `model:N`, `summary:N`, the last `verdict`, the log of `changes`, and the
     * runs that the last backtest `rescored`. After an upgrade, a held model is to be fitted up to ordinal `refitThrough`.
     */
    models: (task: TaskKey) => key(`models:${task}`),
    /** Hash by task key: the summary of the serving model, for the folds of other shards. */
    summaries: key("summaries"),
    /** Stream: the task keys whose summaries each of the latest commits changed. */
    summaryChanges: key("summary-changes"),
    /** Hashes by task key: the reason for training that is due, and for training under way. */
    pendingTraining: key("training:pending"),
    activeTraining: key("training:active"),
    /** Hashes by task key: the latest request, and the claim of whoever trains. */
    trainingRequests: key("training:requests"),
    trainingClaims: key("training:claims"),
    /** Hash by task key: the version that a rollback holds in place. */
    heldModels: key("training:held"),
    /** Sorted set of the workflows that have decisions, by the time of their latest. */
    decidedWorkflows: key("decided-workflows"),
    /** A hash of `decision:ID` and `resizes:ID`, and a sorted set of those ids by time. */
    decisions: (workflow: string) => key(`decisions:${JSON.stringify(workflow)}`),
    decisionTimes: (workflow: string) => key(`decision-times:${JSON.stringify(workflow)}`),
    /** Sorted set of the decisions' sums, in rows by hour. */
    sums: (workflow: string) => key(`sums:${JSON.stringify(workflow)}`),

    // The rest exist only in the first shard.

    /** Hash: `stopped`, `changedAtMs`, and each setting of each rail. */
    guardRails: key("guard-rails"),
    /** Hash: the reports of each job that was queued. The sorted sets hold the jobs by their last change, and by time. */
    queueJobs: key("queues:jobs"),
    queueChanges: key("queues:changes"),
    openJobs: key("queues:open"),
    endedJobs: key("queues:ended"),
    /** Hash: the `epoch`, the last change (`head`), the last that was `trainedThrough`, and a stamp `model:CLUSTER`. */
    queueState: key("queues:state"),
    /** Hash by cluster. */
    waitModels: key("queues:models"),
    /** Sorted set of collectors, by when their leases end. */
    collectors: key("collectors"),
    /** Hash by shard: the collector that folds it. */
    foldOwners: key("fold-owners"),
    /** Hash: messages not yet read, per partition. */
    consumerLag: key("consumer-lag"),
    /** List of batches of dead letters that the rejected topic has yet to take. */
    heldLetters: key("held-letters"),
    /** Hash: the starts and ends of OpenLineage runs. The two sorted sets hold their ids, by when they were heard of. */
    lineageHalves: key("lineage:halves"),
    lineageWaiting: key("lineage:waiting"),
    lineagePaired: key("lineage:paired"),
    /** Sorted set of the runs whose end is held back, by when it is due. */
    lineageHeld: key("lineage:held"),
    /** Expiring set of what runs leave for other runs to read. `name` is JSON already. */
    lineageNotes: (name: string) => key(`lineage:runs:${name}`),
  };
}

export type ShardKeys = ReturnType<typeof shardKeys>;
