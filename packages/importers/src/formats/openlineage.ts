import { LIMITS, type TaskEventInput } from "@runcast/contract";
import { LRUCache } from "lru-cache";
import { FingerprintCounts } from "../fingerprints.ts";
import type { Place } from "../summary.ts";
import type { JsonRecord } from "../text/json.ts";
import { ValueError } from "../values/errors.ts";
import { timeline } from "../values/timeline.ts";
import type { JsonFormat, Outcome, Reader } from "./format.ts";
import { type RunHalf, readLineageMessage } from "./openlineage-message.ts";
import { attempt, attemptRecord } from "./rows.ts";

/** The event of a run: a start event, or with `end` the finished one. What only the end reports is never an input. */
export function lineageEvent(start: RunHalf, end: RunHalf | undefined, upstreamIds: string[]): TaskEventInput {
  const parents = start.spec.parents ?? upstreamIds.toSorted().slice(0, LIMITS.parentsPerEvent);
  return {
    ...start.spec,
    parents: parents.length > 0 ? parents : undefined,
    status: (end ?? start).status,
    endReason: end?.status === "failed" ? failureOf(start, end) : undefined,
    ...timeline({ submittedMs: start.submittedMs, startedMs: start.timeMs, finishedMs: end?.timeMs }),
    usage: end?.usage,
  };
}

function failureOf({ spec, timeMs }: RunHalf, end: RunHalf): TaskEventInput["endReason"] {
  return end.timeMs - timeMs >= (spec.limits?.seconds ?? Number.POSITIVE_INFINITY) * 1000 ? "timeout" : "error";
}

/** Names the runs of one job within one workflow run: a mapped task has many. */
export function jobRunsKey({ workflow, run }: RunHalf["spec"], job: string): string {
  return JSON.stringify([workflow, run, job]);
}

export const openLineage: JsonFormat = {
  name: "openlineage",
  recognises: (record) =>
    "eventTime" in record && ("run" in record || "job" in record || "dataset" in record) && !("task" in record),
  createReader: () => new LineageFiles(),
};

/** Bounds the memory of a file whose runs never end. */
const MAX_OPEN_RUNS = 100_000;

type Waiting = Place & { half: RunHalf };

class LineageFiles implements Reader<AsyncIterable<JsonRecord>> {
  readonly #waiting = new Map<string, Waiting>();
  readonly #paired = new FingerprintCounts();
  readonly #succeededIds = new LRUCache<string, string[]>({ max: MAX_OPEN_RUNS });

  async *read(records: AsyncIterable<JsonRecord>, path: string): AsyncGenerator<Outcome> {
    for await (const record of records) {
      let outcomes: Outcome[] = [];
      const outcome = attemptRecord(path, record, (message) => {
        const parsed = readLineageMessage(message);
        if (!parsed.ok) throw new ValueError(parsed.reason);
        if (!parsed.value) throw new ValueError("not the start or end of a run");
        outcomes = this.#pair({ path, line: record.line, half: parsed.value });
      });
      yield* outcome.skipped ? [outcome] : outcomes;
    }
  }

  *finish(): Iterable<Outcome> {
    for (const waiting of this.#waiting.values()) yield this.#unpaired(waiting);
  }

  /** Gives up on the older half of the waiting runs. */
  #makeRoom(): Outcome[] {
    const oldest = [...this.#waiting].slice(0, MAX_OPEN_RUNS / 2);
    for (const [id] of oldest) this.#waiting.delete(id);
    return oldest.map(([, waiting]) => this.#unpaired(waiting));
  }

  #pair(arrived: Waiting): Outcome[] {
    const { id } = arrived.half.spec;
    if (this.#paired.has(id)) return [repeated(arrived)];
    const waiting = this.#waiting.get(id);
    if (!waiting) {
      this.#waiting.set(id, arrived);
      return this.#waiting.size > MAX_OPEN_RUNS ? this.#makeRoom() : [];
    }
    if (isStart(waiting) === isStart(arrived)) {
      const [earlier, later] = arrived.half.timeMs < waiting.half.timeMs ? [arrived, waiting] : [waiting, arrived];
      this.#waiting.set(id, earlier);
      return [repeated(later)];
    }
    this.#waiting.delete(id);
    this.#paired.add(id);
    const [start, end] = isStart(waiting) ? [waiting, arrived] : [arrived, waiting];
    if (end.half.status === "succeeded") this.#rememberSuccess(start.half);
    return [{ path: start.path, line: start.line }, this.#event(end, start.half, end.half)];
  }

  #rememberSuccess({ spec, upstream }: RunHalf): void {
    if (!upstream) return;
    const key = jobRunsKey(spec, spec.task);
    const ids = this.#succeededIds.get(key) ?? [];
    if (ids.length < LIMITS.parentsPerEvent) ids.push(spec.id);
    this.#succeededIds.set(key, ids);
  }

  #unpaired(waiting: Waiting): Outcome {
    const { path, line, half } = waiting;
    return isStart(waiting) ? this.#event(waiting, half) : { path, line, skipped: "the end of a run with no START" };
  }

  #event({ path, line }: Place, start: RunHalf, end?: RunHalf): Outcome {
    const upstreamIds = start.upstream?.flatMap((job) => this.#succeededIds.get(jobRunsKey(start.spec, job)) ?? []);
    return attempt(path, line, () => lineageEvent(start, end, upstreamIds ?? []));
  }
}

function isStart({ half }: Waiting): boolean {
  return half.status === "running";
}

function repeated({ path, line }: Place): Outcome {
  return { path, line, isRepeat: true };
}
