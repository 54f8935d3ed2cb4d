import { LIMITS, type TaskEventInput } from "@runcast/contract";
import { LRUCache } from "lru-cache";
import { FingerprintCounts } from "../../fingerprints.ts";
import type { Place } from "../../summary.ts";
import type { JsonRecord } from "../../text/json.ts";
import { ValueError } from "../../values/errors.ts";
import { timeline } from "../../values/timeline.ts";
import type { JsonFormat, Outcome, Reader } from "../format.ts";
import { attempt, attemptRecord } from "../rows.ts";
import { type RunHalf, readLineageMessage } from "./message.ts";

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
const MAX_OPEN_RUNS = 50_000;
/** How many finished jobs are remembered, for the tasks downstream of them. */
const MAX_UPSTREAM_CANDIDATES = 20_000;

type Waiting = Place & { half: RunHalf };

class LineageFiles implements Reader<AsyncIterable<JsonRecord>> {
  /** As JSON, which takes a third of the memory. */
  readonly #waiting = new Map<string, string>();
  readonly #paired = new FingerprintCounts();
  readonly #succeededIds = new LRUCache<string, string[]>({ max: MAX_UPSTREAM_CANDIDATES });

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
      if (this.#waiting.size > MAX_OPEN_RUNS) yield* this.#giveUpUntil(MAX_OPEN_RUNS / 2);
    }
  }

  finish(): Iterable<Outcome> {
    return this.#giveUpUntil(0);
  }

  /** Reports the runs that have waited longest as they stand. */
  *#giveUpUntil(runsLeft: number): Iterable<Outcome> {
    for (const [id, text] of this.#waiting) {
      if (this.#waiting.size <= runsLeft) return;
      this.#waiting.delete(id);
      yield this.#unpaired(JSON.parse(text));
    }
  }

  #pair(arrived: Waiting): Outcome[] {
    const { id } = arrived.half.spec;
    if (this.#paired.has(id)) return [repeated(arrived)];
    const text = this.#waiting.get(id);
    if (!text) {
      this.#waiting.set(id, JSON.stringify(arrived));
      return [];
    }
    const waiting: Waiting = JSON.parse(text);
    if (isStart(waiting) === isStart(arrived)) {
      if (arrived.half.timeMs >= waiting.half.timeMs) return [repeated(arrived)];
      this.#waiting.set(id, JSON.stringify(arrived));
      return [repeated(waiting)];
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
