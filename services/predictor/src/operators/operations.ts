import { Readable } from "node:stream";
import {
  type Closed,
  closeRequestSchema,
  type DeadlineRequest,
  deadlineRequestSchema,
  exportRequestSchema,
  type Forgotten,
  forgetRequestSchema,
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
import { forgetInQueues } from "../waits.ts";
import { forgetInRecord, selectForgotten } from "./forget.ts";
import { exportedKeys, knownKey } from "./task-types.ts";

const EFFECT_TIMEOUT_MS = 30_000;
const SHOWN_TASK_TYPES = 5;

/** What an operator can do. These are not RPC methods, so that a scheduler cannot call them by mistake. */
export function serveOperations(service: Service, view: View): void {
  const { http, log } = service;
  const { store } = view;
  const queue = openTrainingQueue(service, store);
  const keyIn = (input: unknown) => knownKey(store, valueOrThrow(parseWith(taskTypeSchema, input)));
  const recordOf = (key: TaskKey) => needing("Redis", readModelRecord(store, key));

  /** Whoever is told that it is done sees it in their next prediction. */
  async function effectOf(ticket: Ticket): Promise<void> {
    const hasEffect = () => needing("Redis", isFolded(store, ticket));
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
      requestTraining(store, view.knowledge.of(taskTypeOf(key).workflow).manualTraining(key, Date.now())),
    );
    await needing("Redis", queue.add([{ key, reason: "manual" }]));
    log.info({ task: key }, "training requested");
    return { ...before, held: false, training: true };
  });

  http.post("/v1/rollback", async ({ body }): Promise<ModelRecord> => {
    const { version, ...type } = valueOrThrow(parseWith(rollbackRequestSchema, body));
    const key = await knownKey(store, type);
    const { kept, serving = 0 } = await recordOf(key);
    const model = kept.findLast((each) => (version === undefined ? each.version < serving : each.version === version));
    const afterRuns = view.knowledge.task(key)?.samples ?? 0;
    const ticket = model && (await needing("Redis", rollBack(store, key, model, afterRuns)));
    if (!model || ticket === undefined) throw noSuchVersion(await recordOf(key), version);
    log.info({ task: key, from: serving, version: model.version }, "rolled back");
    await effectOf(ticket);
    return recordOf(key);
  });

  http.post("/v1/forget", async ({ body }): Promise<Forgotten> => {
    const request = valueOrThrow(parseWith(forgetRequestSchema, body));
    await view.refresh();
    const { taskTypes, pools, oneOffRunsLeft } = await selectForgotten(
      store,
      request,
      view.knowledge.running(Date.now()),
    );
    const ticket: Ticket = [];
    let runs = 0;
    // One at a time, so that predictions go on meanwhile.
    for (const key of [...taskTypes, ...pools]) {
      const forgotten = await needing("Redis", forgetTaskType(store, key, request));
      runs += forgotten.runs;
      ticket.push(...forgotten.ticket);
    }
    if (!request.dryRun) log.info({ ...request, taskTypes: taskTypes.length, runs }, "forgot");
    await effectOf(ticket);
    if (!request.dryRun) await needing("Redis", forgetInRecord(store, { taskTypes, pools }));
    if (!request.dryRun) await forgetInQueues(view, request);
    const examples = taskTypes.slice(0, SHOWN_TASK_TYPES).map(taskTypeOf);
    return { runs, taskTypes: taskTypes.length, examples, oneOffHistories: pools.length, oneOffRunsLeft };
  });

  http.post("/v1/close", async ({ body }): Promise<Closed> => {
    const { workflow, id, run, lost, succeeded } = valueOrThrow(parseWith(closeRequestSchema, body));
    await view.refresh();
    const atMs = Date.now();
    const tasks = view.knowledge
      .of(workflow)
      .running(atMs)
      .filter(
        (task) =>
          task.workflow === workflow && (lost ? task.isLost : run === undefined ? task.id === id : task.run === run),
      );
    const isKnownRun = view.knowledge
      .runsOf(workflow)
      ?.all()
      .some(({ facts }) => facts.name === run);
    if (tasks.length === 0 && !lost && !isKnownRun) {
      const [field, problem] = run === undefined ? ["id", "no such task is running"] : ["run", "there is no such run"];
      throw new InvalidInput(`${field}: ${problem} in workflow ${JSON.stringify(workflow)}`, field);
    }
    const ends =
      run === undefined ? tasks.map((task) => ({ id: task.id })) : [{ run, failed: !succeeded || undefined }];
    const tickets = ends.map((end) => appendNotice(store, { kind: "closed", workflow, atMs, ...end }));
    const ticket = (await needing("Redis", Promise.all(tickets))).flat();
    log.info({ workflow, id, run, tasks: tasks.length }, "closed");
    await effectOf(ticket);
    return { tasks: tasks.length };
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
      await needing("Redis", appendNotice(store, { kind: "deadline", workflow, run, withinSeconds, dueAtMs })),
    );
    return request;
  });

  http.get("/v1/export", async ({ query }, reply) => {
    const keys = await exportedKeys(store, valueOrThrow(parseWith(exportRequestSchema, query)));
    const lines = Readable.from(asJsonLines(eventsOf(retainedRuns(store, keys))), { objectMode: false });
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
