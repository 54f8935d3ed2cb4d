import { Readable } from "node:stream";
import {
  type DeadlineRequest,
  deadlineRequestSchema,
  exportRequestSchema,
  type Forgotten,
  type ModelRecord,
  parseWith,
  rollbackRequestSchema,
  type TaskEvent,
  type TaskKey,
  taskTypeOf,
  taskTypeSchema,
} from "@runcast/contract";
import { asJsonLines } from "@runcast/importers";
import { MIN_TRAINING_RUNS, type Run } from "@runcast/model";
import { InvalidInput, needing, type Service, valueOrThrow, waitUntil } from "@runcast/service-kit";
import {
  appendNotice,
  forgetTaskType,
  isFolded,
  openTrainingQueue,
  readModelRecord,
  requestTraining,
  retainedRuns,
  rollBack,
  type Ticket,
} from "@runcast/store";
import type { View } from "../view.ts";
import { knownKey, matchingKeys } from "./task-types.ts";

const EFFECT_TIMEOUT_MS = 30_000;

/** What an operator can do to a task type. These are not RPC methods, so that a scheduler cannot call them by mistake. */
export function serveOperations(service: Service, view: View): void {
  const { http, log } = service;
  const { redis } = view;
  const queue = openTrainingQueue(service, redis);
  const keyIn = (input: unknown) => knownKey(redis, valueOrThrow(parseWith(taskTypeSchema, input)));
  const recordOf = (key: TaskKey) => needing("Redis", readModelRecord(redis, key));

  /** Whoever is told that it is done sees it in their next prediction. */
  async function effectOf(ticket: Ticket): Promise<void> {
    const hasEffect = () => needing("Redis", isFolded(redis, ticket));
    if ((await waitUntil(EFFECT_TIMEOUT_MS, hasEffect)) && (await view.refresh())) return;
    throw new NotInEffect("this is stored, and takes effect when a collector reaches it; do not repeat it");
  }

  http.get("/v1/models", async ({ query }): Promise<ModelRecord> => recordOf(await keyIn(query)));

  http.post("/v1/retrain", async ({ body }): Promise<ModelRecord> => {
    const key = await keyIn(body);
    await view.refresh();
    const samples = view.knowledge.task(key)?.samples ?? 0;
    if (samples < MIN_TRAINING_RUNS) {
      throw new InvalidInput(`task: training needs ${MIN_TRAINING_RUNS} succeeded runs, and it has ${samples}`, "task");
    }
    const before = await recordOf(key);
    await needing(
      "Redis",
      requestTraining(redis, view.knowledge.of(taskTypeOf(key).workflow).manualTraining(key, Date.now())),
    );
    await needing("Redis", queue.add([{ key, reason: "manual" }]));
    log.info({ task: key }, "training requested");
    return { ...before, held: false, training: true };
  });

  http.post("/v1/rollback", async ({ body }): Promise<ModelRecord> => {
    const { version, ...type } = valueOrThrow(parseWith(rollbackRequestSchema, body));
    const key = await knownKey(redis, type);
    const { kept, serving = 0 } = await recordOf(key);
    const model = kept.findLast((each) => (version === undefined ? each.version < serving : each.version === version));
    const afterRuns = view.knowledge.task(key)?.samples ?? 0;
    const ticket = model && (await needing("Redis", rollBack(redis, key, model, afterRuns)));
    if (!model || ticket === undefined) throw noSuchVersion(await recordOf(key), version);
    log.info({ task: key, from: serving, version: model.version }, "rolled back");
    await effectOf(ticket);
    return recordOf(key);
  });

  http.post("/v1/forget", async ({ body }): Promise<Forgotten> => {
    const key = await keyIn(body);
    const { runs, ticket } = await needing("Redis", forgetTaskType(redis, key));
    log.info({ task: key, runs }, "forgot a task type");
    await effectOf(ticket);
    return { runs };
  });

  http.post("/v1/deadline", async ({ body }): Promise<DeadlineRequest> => {
    const request = valueOrThrow(parseWith(deadlineRequestSchema, body));
    const { workflow, run, withinSeconds, dueAt } = request;
    if (dueAt && (run === undefined || withinSeconds !== undefined))
      throw new InvalidInput("dueAt: needs a run, and takes the place of withinSeconds", "dueAt");
    await view.refresh();
    const known = view.knowledge.runsOf(workflow)?.all() ?? [];
    if (known.length === 0) throw new InvalidInput("workflow: has had no workflow run", "workflow");
    if (run !== undefined && !known.some(({ facts }) => facts.name === run))
      throw new InvalidInput("run: has sent no event yet", "run");
    const dueAtMs = dueAt === undefined ? undefined : Date.parse(dueAt);
    await effectOf(
      await needing("Redis", appendNotice(redis, { kind: "deadline", workflow, run, withinSeconds, dueAtMs })),
    );
    return request;
  });

  http.get("/v1/export", async ({ query }, reply) => {
    const keys = await matchingKeys(redis, valueOrThrow(parseWith(exportRequestSchema, query)));
    const lines = Readable.from(asJsonLines(eventsOf(retainedRuns(redis, keys))), { objectMode: false });
    return reply.type("application/x-ndjson").send(lines);
  });
}

/** HTTP 504 rather than 503, which invites a repeat: a second rollback would go back one version more. */
class NotInEffect extends Error {
  readonly statusCode = 504;
}

function noSuchVersion({ kept, serving }: ModelRecord, version: number | undefined): InvalidInput {
  if (kept.length === 0) return new InvalidInput("task: has no model yet", "task");
  const problem = version === undefined ? `none before ${serving} is kept` : `${version} is not kept`;
  return new InvalidInput(`version: ${problem}; there are ${kept.map((each) => each.version).join(", ")}`, "version");
}

async function* eventsOf(runs: AsyncIterable<Run>): AsyncGenerator<TaskEvent> {
  for await (const { event } of runs) yield event;
}
