import { jobFrom, Queues, type Report, WaitModel } from "@runcast/waits";
import { script } from "../script.ts";
import type { Store } from "../store.ts";
import { JOBS_PER_CALL, MAX_QUEUE_JOBS } from "./jobs.ts";

const MODEL_FIELD = "model:";

const read = script<[state: string[], records: string[], through: string]>("queues/read");

/** What has been read so far. */
interface Copy {
  queues: Queues;
  /** Changes when jobs are forgotten, or when Redis has lost them all. */
  epoch?: string;
  through: string;
  /** How many jobs it held when it was first complete. */
  firstSize?: number;
  /** By cluster: which model was loaded. */
  stamps: Map<string, string>;
}

const emptyCopy = (epoch?: string): Copy => ({ queues: new Queues(), epoch, through: "0", stamps: new Map() });

/** One process's copy of the queues and their models. */
export class QueueReplica {
  readonly #store: Store;
  #copy = emptyCopy();
  #reading: Promise<unknown> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Read it anew after every `await`: starting over replaces it. */
  get queues(): Queues {
    return this.#copy.queues;
  }

  get position(): { epoch: string; through: string } {
    return { epoch: this.#copy.epoch ?? "", through: this.#copy.through };
  }

  /** Takes in all that was stored before this call. Callers who come during one reading share the next. */
  catchUp(): Promise<void> {
    this.#next ??= this.#reading.then(() => {
      this.#next = undefined;
      return this.#read();
    });
    this.#reading = this.#next.catch(() => {});
    return this.#next;
  }

  async #read(): Promise<void> {
    let copy = this.#copy;
    // Starting over now and then is how a copy lets go of the jobs that Redis has dropped.
    if (copy.queues.size > (copy.firstSize ?? 0) + MAX_QUEUE_JOBS.maxEnded) copy = emptyCopy(copy.epoch);
    for (;;) {
      const [fields, records, through] = await read(this.#store.home, { after: copy.through, count: JOBS_PER_CALL });
      const state = new Map(fields.flatMap((field, at) => (at % 2 === 0 ? [[field, fields[at + 1]!] as const] : [])));
      if (state.get("epoch") !== copy.epoch) {
        copy = emptyCopy(state.get("epoch"));
        continue;
      }
      for (const record of records) copy.queues.set(jobFrom(reportsIn(record)));
      copy.through = through;
      if (records.length === JOBS_PER_CALL) continue;
      // The last change may have been to a job that was dropped at once.
      copy.through = state.get("head") ?? through;
      copy.firstSize ??= copy.queues.size;
      await this.#loadModels(copy, state);
      this.#copy = copy;
      return;
    }
  }

  async #loadModels({ queues, stamps }: Copy, state: Map<string, string>): Promise<void> {
    const { redis, keys } = this.#store.home;
    const stored = [...state.keys()].filter((field) => field.startsWith(MODEL_FIELD));
    for (const cluster of new Set([...stamps.keys(), ...stored.map((field) => field.slice(MODEL_FIELD.length))])) {
      const stamp = state.get(MODEL_FIELD + cluster);
      if (stamp === stamps.get(cluster)) continue;
      const model = loaded(await redis.hgetBuffer(keys.waitModels, cluster));
      if (model) queues.models.set(cluster, model);
      else queues.models.delete(cluster);
      if (stamp) stamps.set(cluster, stamp);
      else stamps.delete(cluster);
    }
  }
}

function reportsIn(record: string): Report[] {
  return record
    .split("\n")
    .slice(1)
    .map((line) => JSON.parse(line.slice(1)) as Report);
}

/** A damaged model counts as none, so the rule answers and the next training replaces it. */
function loaded(bytes: Buffer | null): WaitModel | undefined {
  try {
    return bytes ? WaitModel.load(bytes) : undefined;
  } catch {
    return undefined;
  }
}
