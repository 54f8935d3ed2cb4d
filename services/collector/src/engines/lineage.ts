import { type Parsed, refusal, type TaskEventInput } from "@runcast/contract";
import { jobRunsKey, lineageEvent, type RunHalf, readLineageMessage } from "@runcast/importers";
import { needing, type Service } from "@runcast/service-kit";
import { addJobRun, expireHalves, jobRuns, pairHalf, type Redis } from "@runcast/store";
import { Counter } from "prom-client";

/** Of what is kept of a message, which is usually below 1,000. */
const MAX_HALF_CHARACTERS = 100_000;
const EXPIRY_CHECK_MS = 5_000;

/** Joins the starts and ends of OpenLineage runs in Redis, where any collector finds them, also after a restart. */
export class LineagePairing {
  readonly #redis: Redis;
  readonly #lifetimeMs: number;
  readonly #unpaired: Counter;

  constructor(service: Service, redis: Redis, lifetimeMs: number) {
    this.#redis = redis;
    this.#lifetimeMs = lifetimeMs;
    this.#unpaired = new Counter({
      name: "runcast_lineage_unpaired_total",
      help: "OpenLineage runs given up on, because their start or their end never came",
      registers: [service.metrics],
    });
    const expire = async () => this.#unpaired.inc(await expireHalves(redis, Date.now() - lifetimeMs));
    service.repeat("expiring OpenLineage runs", expire, EXPIRY_CHECK_MS);
  }

  /** The event that a message completes, if any. Reading a message again gives the same event. */
  async read(message: Record<string, unknown>): Promise<Parsed<TaskEventInput | undefined>> {
    const parsed = readLineageMessage(message);
    if (!parsed.ok) return parsed;
    const half = parsed.value;
    if (!half) return { ok: true, value: undefined };
    const text = JSON.stringify(half);
    if (text.length > MAX_HALF_CHARACTERS) {
      return refusal(`its listed fields exceed ${MAX_HALF_CHARACTERS} characters`, "run");
    }
    return { ok: true, value: await needing("Redis", this.#pair(half, text)) };
  }

  async #pair({ spec, status }: RunHalf, text: string): Promise<TaskEventInput | undefined> {
    const stored = await pairHalf(this.#redis, { runId: spec.id, isStart: status === "running", text });
    this.#unpaired.inc(stored.evicted);
    if (!stored.start) return undefined;
    const start: RunHalf = JSON.parse(stored.start);
    const end: RunHalf | undefined = stored.end ? JSON.parse(stored.end) : undefined;
    if (start.upstream && end?.status === "succeeded") {
      await addJobRun(this.#redis, jobRunsKey(start.spec, start.spec.task), spec.id, this.#lifetimeMs);
    }
    const upstreamJobs = (start.upstream ?? []).map((job) => jobRunsKey(start.spec, job));
    return lineageEvent(start, end, await jobRuns(this.#redis, upstreamJobs));
  }
}
