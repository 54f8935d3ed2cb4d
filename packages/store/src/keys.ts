import { RPC_QUEUE, RPC_REPLY_PREFIX, type TaskKey } from "@runcast/contract";

/** Raised whenever an older Runcast could misread anything below, the models and the checkpoint included. */
export const STORE_FORMAT = 1;

/** Every Redis key. Users' names appear only JSON-encoded and last, so no name can reach another's key. */
export const KEYS = {
  /** Hash: the format, the totals, the inbox's size, and the journal's and the checkpoint's positions. */
  state: "runcast:state",
  /** Stream of batches of notices that the fold has yet to take. */
  inbox: "runcast:inbox",
  /** Stream of batches of journal entries, from shortly before the checkpoint. */
  journal: "runcast:journal",
  /** List of the chunks of a snapshot. */
  checkpoint: "runcast:checkpoint",
  checkpointDraft: (position: string) => `runcast:checkpoint:${position}`,
  /** Names the collector that folds. */
  lease: "runcast:lease",
  /** Hash: how far each Kafka partition and each file of the event log has been stored. */
  positions: "runcast:positions",
  /** Hash: messages not yet read, per partition. */
  consumerLag: "runcast:consumer-lag",
  /** Set of task keys. */
  taskTypes: "runcast:task-types",
  /** Sorted sets of id digests by event time. */
  finishedIds: (workflow: string) => `runcast:finished-ids:${JSON.stringify(workflow)}`,
  startedIds: (workflow: string) => `runcast:started-ids:${JSON.stringify(workflow)}`,
  /** Hash: per set of finished ids, the event time of the newest id that it has let go. */
  horizons: "runcast:horizons",
  /** Sorted sets of runs by event time. */
  succeededRuns: (key: TaskKey) => `runcast:succeeded:${key}`,
  unsuccessfulRuns: (key: TaskKey) => `runcast:unsuccessful:${key}`,
  /** Hash: `serving` and `latest` versions, `model:N`, `summary:N`, the last `verdict`, and the log of `changes`. */
  models: (key: TaskKey) => `runcast:models:${key}`,
  /** Hashes by task key: training that is due, training under way, and the claim of whoever does it. */
  pendingTraining: "runcast:training:pending",
  activeTraining: "runcast:training:active",
  trainingClaims: "runcast:training:claims",
  /** Hash by task key: the version that a rollback holds in place. */
  heldModels: "runcast:training:held",
  queuePrefix: "runcast:queue",
  /** Hash: the starts and ends of OpenLineage runs. The two sorted sets hold their ids, by when they were heard of. */
  lineageHalves: "runcast:lineage:halves",
  lineageWaiting: "runcast:lineage:waiting",
  lineagePaired: "runcast:lineage:paired",
  /** Expiring set of run ids. `job` is JSON already. */
  lineageJobRuns: (job: string) => `runcast:lineage:runs:${job}`,
  /** Lists, newest first. */
  rejects: "runcast:rejects",
  gaps: "runcast:gaps",
  rpc: RPC_QUEUE,
  replyPrefix: RPC_REPLY_PREFIX,
} as const;
