import { randomInt } from "node:crypto";
import type { Digest, FinishedDigest, JournalEntry } from "@runcast/model";
import type { Redis } from "ioredis";
import { BLOCK_MS } from "./connection.ts";
import { ARRIVAL_DIGITS, HISTORIES } from "./history.ts";
import type { InboxBatch } from "./inbox.ts";
import { KEYS } from "./keys.ts";
import { type ScriptArgument, script } from "./script.ts";
import { encodeRequest, MERGE_REQUEST } from "./training.ts";

/**
 * The stream id of a commit: its sequence number and a random part. A Redis that lost its tail gives out the
 * same numbers again, and the random part tells a replica that they are not the commits it has applied.
 */
export type JournalPosition = string;

export const JOURNAL_START: JournalPosition = "0-0";

export function sequenceOf(position: JournalPosition): number {
  return Number.parseInt(position, 10);
}

export function positionAfter(position: JournalPosition): JournalPosition {
  return `${sequenceOf(position) + 1}-${randomInt(1, 2 ** 48)}`;
}

export interface Commit<Entry = JournalEntry> {
  after: JournalPosition;
  position: JournalPosition;
  entries: Entry[];
}

/** The serving model and those that a rollback can return to. */
export const KEPT_MODEL_VERSIONS = 4;

// It may run in a full Redis: the inbox bounds what it adds, and forgetting a task type is how memory is freed.
const commitScript = script<0 | 1>(
  `${MERGE_REQUEST}
local after, position, firstBatch, lastBatch = take(), take(), take(), take()
local notices, bytes, entries = tonumber(take()), tonumber(take()), take()
local head = redis.call('HGET', '${KEYS.state}', 'journal') or '${JOURNAL_START}'
local oldest = redis.call('XRANGE', '${KEYS.inbox}', '-', '+', 'COUNT', 1)[1]
if head ~= after or not oldest or oldest[1] ~= firstBatch then return 0 end
if lastBatch ~= firstBatch and #redis.call('XRANGE', '${KEYS.inbox}', lastBatch, lastBatch) == 0 then return 0 end

redis.call('XTRIM', '${KEYS.inbox}', 'MINID', lastBatch)
redis.call('XDEL', '${KEYS.inbox}', lastBatch)
redis.call('XADD', '${KEYS.journal}', position, 'after', after, 'entries', entries)
redis.call('HSET', '${KEYS.state}', 'journal', position)
redis.call('HINCRBY', '${KEYS.state}', 'inboxBytes', 0 - bytes)
redis.call('HINCRBY', '${KEYS.state}', 'journalBytes', #entries)
local arrival = redis.call('HINCRBY', '${KEYS.state}', 'folded', notices) - notices

local maxRuns, effects = {}, {}
function effects.run()
  local history = take()
  maxRuns[history] = take()
  arrival = arrival + 1
  redis.call('ZADD', history, take(), string.format('%0${ARRIVAL_DIGITS}d', arrival) .. take())
end
function effects.train()
  mergeRequest('${KEYS.pendingTraining}', take(), take())
end
function effects.prune()
  local models, version = take(), take()
  redis.call('HDEL', models, 'model:' .. version, 'summary:' .. version)
end
function effects.forget()
  local key = take()
  redis.call('UNLINK', take(), take(), take())
  redis.call('SREM', '${KEYS.taskTypes}', key)
  for _, hash in ipairs({'${KEYS.pendingTraining}', '${KEYS.activeTraining}', '${KEYS.trainingClaims}', '${KEYS.heldModels}'}) do
    redis.call('HDEL', hash, key)
  end
end
while taken < #ARGV do effects[take()]() end
for history, count in pairs(maxRuns) do redis.call('ZREMRANGEBYRANK', history, 0, -count - 1) end
return 1`,
  { whenFull: true },
);

/**
 * In one atomic step: takes the batches off the inbox, journals their entries, and stores the runs and the training
 * that is due. False, with nothing written, if the journal or the inbox is no longer as the fold saw it.
 */
export async function commitFold(redis: Redis, batches: InboxBatch[], commit: Commit<Digest>): Promise<boolean> {
  const encoded = commit.entries.map(encodeEntry);
  const committed = await commitScript(redis, [
    commit.after,
    commit.position,
    batches[0]!.id,
    batches.at(-1)!.id,
    batches.reduce((sum, batch) => sum + batch.lines.length, 0),
    batches.reduce((sum, batch) => sum + batch.bytes, 0),
    `[${encoded.map(({ text }) => text).join()}]`,
    ...encoded.flatMap(({ effects }) => effects),
  ]);
  return committed === 1;
}

/** An entry as JSON, and the arguments for what it changes besides the journal. */
function encodeEntry(entry: Digest): { text: string; effects: ScriptArgument[] } {
  return entry.kind === "finished" ? encodeFinished(entry) : { text: JSON.stringify(entry), effects: effectsOf(entry) };
}

function encodeFinished({ kind, key, run, receivedAtMs, miss, advised, training }: FinishedDigest) {
  const { event, finishedAtMs, ordinal, isStraggler, context, predicted, rollingRae } = run;
  // The journal and the history share this part, so it is serialised only once.
  const shared = JSON.stringify({ event, finishedAtMs, ordinal, isStraggler, predicted });
  const runText = joined(shared, { context, rollingRae });
  const lesson = { kind, key, receivedAtMs, miss, advised, training: training && { reason: training.reason } };
  const history = HISTORIES[event.status === "succeeded" ? "succeeded" : "unsuccessful"];
  const effects = ["run", history.key(key), history.maxRuns, finishedAtMs, runText];
  if (training) effects.push("train", key, encodeRequest(training));
  return { text: joined(`{"run":${shared}}`, lesson), effects };
}

/** One JSON object with the members of both. */
function joined(objectText: string, more: object): string {
  return `${objectText.slice(0, -1)},${JSON.stringify(more).slice(1)}`;
}

function effectsOf(entry: Exclude<JournalEntry, { kind: "finished" }>): ScriptArgument[] {
  const { key } = entry;
  switch (entry.kind) {
    case "published":
      return ["prune", KEYS.models(key), entry.model.version - KEPT_MODEL_VERSIONS];
    case "forgotten":
      return ["forget", key, KEYS.succeededRuns(key), KEYS.unsuccessfulRuns(key), KEYS.models(key)];
    case "started":
      return [];
  }
}

export async function journalHead(redis: Redis): Promise<JournalPosition> {
  return (await redis.hget(KEYS.state, "journal")) ?? JOURNAL_START;
}

/** The next few commits, waiting briefly if there are none. Few, so that applying them holds up no prediction. */
export async function readJournal(redis: Redis, after: JournalPosition): Promise<Commit[]> {
  const streams = await redis.xread("COUNT", 4, "BLOCK", BLOCK_MS, "STREAMS", KEYS.journal, after);
  return (streams?.[0]?.[1] ?? []).map(([position, [, previous = "", , entries = ""]]) => ({
    position,
    after: previous,
    entries: JSON.parse(entries) as JournalEntry[],
  }));
}
