import { type PredictionRequest, type TaskEvent, type TaskKey, taskKey, taskTypeOf } from "@runcast/contract";
import type { Doubt } from "@runcast/dashboard";
import type { Run } from "@runcast/model";
import { latestRuns, retainedRuns, type Store, storedPools, storedTaskTypes } from "@runcast/store";

const RECENT_RUNS = 200;
const SHOWN_IDS = 3;

/**
 * What a person who tries a prediction may have mistyped or left out. A scheduler is not warned of these, since a new
 * subject is what it asks about all day.
 */
export async function doubtsAbout(
  store: Store,
  request: PredictionRequest,
  giveWay: () => Promise<void>,
): Promise<Doubt[]> {
  const recent = (await latestRuns(store, taskKey(request), "succeeded", RECENT_RUNS)).map(({ event }) => event);
  const unseen = await unseenIn(store, request, giveWay);
  const doubts = machineDoubts(request, recent);
  if (unseen.subject !== undefined)
    doubts.push({
      text: `No run of this workflow had the subject “${unseen.subject}”, so it says nothing of the task's size.`,
    });
  if (unseen.ids.size > 0) {
    const ids = [...unseen.ids].slice(0, SHOWN_IDS).map((id) => `“${id}”`);
    const more = unseen.ids.size > SHOWN_IDS ? ` and ${unseen.ids.size - SHOWN_IDS} more` : "";
    doubts.push({
      text: `No succeeded run of this workflow has the id ${ids.join(", ")}${more}, so the answer lacks what it would tell.`,
    });
  }
  if (!request.parents && recent.at(-1)?.parents?.length)
    doubts.push({
      text: "This task's runs name their upstream ids. Without them, only the subject leads to the upstream tasks.",
    });
  return doubts;
}

function machineDoubts({ machine }: PredictionRequest, recent: TaskEvent[]): Doubt[] {
  return (["vcpus", "memoryBytes"] as const).flatMap((name) => {
    const [asked, field] = [machine?.[name], `machine.${name}`];
    const seen = recent.flatMap((event) => event.machine?.[name] ?? []);
    const [least, most] = [Math.min(...seen), Math.max(...seen)];
    if (asked === undefined || (least <= asked && asked <= most)) return [];
    const past = seen.length === 0 ? "was not stated" : `was ${least === most ? least : `${least} to ${most}`}`;
    return { field, text: `In the latest runs, ${field} ${past}. The answer may be far off on this machine.` };
  });
}

/** Crosses the request's subject and upstream ids off against the workflow's history. */
async function unseenIn(store: Store, { workflow, subject, parents }: PredictionRequest, giveWay: () => Promise<void>) {
  const unseen = { subject, ids: new Set(parents) };
  const keys = (await Promise.all([storedTaskTypes(store), storedPools(store)]))
    .flat()
    .filter((key) => taskTypeOf(key).workflow === workflow);
  const isDone = () => unseen.subject === undefined && unseen.ids.size === 0;
  if (isDone()) return unseen;
  for await (const { event } of likeliestFirst(store, keys)) {
    if (event.subject === subject) unseen.subject = undefined;
    if (event.status === "succeeded") unseen.ids.delete(event.id);
    if (isDone()) break;
    await giveWay();
  }
  return unseen;
}

/** The latest runs nearly always have what is looked for, which spares reading the rest. */
async function* likeliestFirst(store: Store, keys: TaskKey[]): AsyncGenerator<Run> {
  for (const key of keys) yield* await latestRuns(store, key, "succeeded", RECENT_RUNS);
  for (const key of keys) yield* retainedRuns(store, [key]);
}
