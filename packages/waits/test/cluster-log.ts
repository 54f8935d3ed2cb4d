import { eventSchema, type TaskEvent, type TaskEventInput } from "@runcast/contract";
import { seededRandom } from "@runcast/learners";

export const START_MS = Date.parse("2026-03-02T00:00:00Z");
export const at = (seconds: number, fromMs = START_MS) => new Date(fromMs + 1000 * seconds).toISOString();

/** A finished job of the cluster `hpc`, with its times in seconds. */
export function job(id: string, submitted: number, waited: number, more: Partial<TaskEventInput> = {}): TaskEvent {
  return eventSchema.parse({
    id,
    workflow: "lab",
    task: "align",
    queue: { cluster: "hpc", partition: "main" },
    inputs: { user: "u1", cpus: 4 },
    limits: { seconds: 3_600 },
    submittedAt: at(submitted),
    startedAt: at(submitted + waited),
    finishedAt: at(submitted + waited + 60),
    ...more,
  });
}

export function queued(event: TaskEvent): TaskEvent {
  return { ...event, status: "queued", startedAt: undefined, finishedAt: undefined, durationSeconds: undefined };
}

/** Three workflows share `main`, which runs four jobs at a time in order and is often full. `spare` is always free. */
export function clusterLog(count: number, fromMs = START_MS): TaskEvent[] {
  const random = seededRandom(7);
  const freeAt = [0, 0, 0, 0];
  let submitted = 0;
  return Array.from({ length: count }, (_, index) => {
    submitted += Math.round(random() < 0.04 ? 6_000 * random() : 1 + 30 * random());
    const partition = random() < 0.2 ? "spare" : "main";
    const started = partition === "spare" ? submitted + 1 : Math.max(submitted, freeAt.sort((a, b) => a - b)[0]!) + 1;
    const finished = started + Math.round(400 + 200 * random());
    if (partition === "main") freeAt[0] = finished;
    return job(`job${index}`, 0, 0, {
      workflow: `lab${index % 3}`,
      queue: { cluster: "hpc", partition },
      inputs: { user: `u${index % 3}`, cpus: 4 },
      submittedAt: at(submitted, fromMs),
      startedAt: at(started, fromMs),
      finishedAt: at(finished, fromMs),
    });
  });
}

export const waitOf = ({ submittedAt, startedAt }: TaskEvent) =>
  (Date.parse(startedAt!) - Date.parse(submittedAt!)) / 1000;
