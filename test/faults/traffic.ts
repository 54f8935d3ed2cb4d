import { setTimeout } from "node:timers/promises";
import { RuncastClient, RuncastError } from "@runcast/client";
import { type Prediction, type TaskEventInput } from "@runcast/contract";
import type { TaskStatus } from "@runcast/model";
import { retainedRuns, storedPools, storedTaskTypes } from "@runcast/store";
import { expect } from "vitest";
import { kafkajs } from "../../services/collector/src/kafka/library.ts";
import { runsOf } from "../support/runs.ts";
import { eventually, withStore } from "../support/system.ts";
import { kafkaClient } from "../support/topics.ts";
import type { Rig } from "./rig.ts";

const DEADLINE_MS = 2_000;
const SETTLE_TIMEOUT_MS = 600_000;
const GRACE_MS = 3_000;
/** A new task type starts after this many runs, which keeps the trainer at work and its jobs short. */
const RUNS_PER_TASK = 100;
/** Each batch has a run of four of these, and so is stored on several nodes of a cluster. */
const WORKFLOWS = ["default", "rnaseq", "sarek", "nightly", "etl", "render", "mag", "eager"];
const RUNS_PER_BATCH = 4;

export const MODELLED = { task: "task-0", inputs: { bytes: 5e7 } };

type Flow = "kafka" | "http" | "rpc" | "predict";

/** Events over Kafka and HTTP, each sent until it is acknowledged, and predictions over RPC and HTTP. */
export class Traffic {
  readonly done: Record<Flow, number> = { kafka: 0, http: 0, rpc: 0, predict: 0 };
  readonly failed: Record<Flow, number> = { kafka: 0, http: 0, rpc: 0, predict: 0 };
  /** HTTP predictions that came from a model. */
  modelled = 0;
  readonly acknowledged: TaskEventInput[] = [];
  readonly #rig: Rig;
  readonly #pauseMs: number;
  readonly #misbehaviour: string[] = [];
  #created = 0;
  #flowing = false;
  #loops: Promise<void>[] = [];

  constructor(rig: Rig, { pauseMs = 100 } = {}) {
    this.#rig = rig;
    this.#pauseMs = pauseMs;
  }

  start(): void {
    this.#flowing = true;
    this.#loops = [this.#produce(), this.#post(), this.#ask("rpc"), this.#ask("predict")];
  }

  /** Waits until each kind of traffic has succeeded again. */
  async flows(): Promise<void> {
    const before = { ...this.done };
    const stalled = () => (Object.keys(before) as Flow[]).filter((flow) => this.done[flow] < before[flow] + 2);
    await eventually("all traffic to flow", () => stalled().length === 0).catch(() => expect(stalled()).toEqual([]));
  }

  async stop(): Promise<void> {
    this.#flowing = false;
    await Promise.all(this.#loops);
  }

  /** Stops the traffic, and checks every promise that Runcast makes about faults. */
  async verify(): Promise<void> {
    await this.flows();
    await this.stop();
    const { api, redisUrl, services, apiAt } = this.#rig;
    const status = await api.settle(this.acknowledged.length, SETTLE_TIMEOUT_MS);
    expect(status).toMatchObject({ events: { accepted: this.acknowledged.length, rejected: 0 }, gaps: [] });

    const { tasks } = await api.get<{ tasks: TaskStatus[] }>("/v1/tasks");
    const stored: TaskEventInput[] = [];
    await withStore(redisUrl, async (store) => {
      const histories = [...(await storedTaskTypes(store)), ...(await storedPools(store))];
      for await (const { event } of retainedRuns(store, histories)) stored.push(event);
    });
    expect(stored.map(({ id }) => id).sort()).toEqual(this.acknowledged.map(({ id }) => id).sort());
    for (const { workflow, task, samples, model } of tasks) {
      const own = stored.filter((event) => event.workflow === workflow && event.task === task);
      expect(samples, `${workflow} ${task}`).toBe(own.length);
      if (samples >= 50) expect(model, `a model for ${workflow} ${task}`).toBeDefined();
    }
    expect(this.#misbehaviour).toEqual([]);
    await Promise.all(services.map((service) => eventually("readiness", () => apiAt(service).get("/readyz"))));
  }

  #nextBatch(): TaskEventInput[] {
    return Array.from({ length: RUNS_PER_BATCH }, () => {
      const [index, workflow] = [
        Math.floor(this.#created / WORKFLOWS.length),
        WORKFLOWS[this.#created % WORKFLOWS.length],
      ];
      const [run] = runsOf(`task-${Math.floor(index / RUNS_PER_TASK)}`, index, 1);
      return { ...run!, workflow, id: String(this.#created++) };
    });
  }

  async #deliver(flow: Flow, send: (events: TaskEventInput[], attempt: number) => Promise<unknown>): Promise<void> {
    for (let attempt = 0; this.#flowing; await setTimeout(this.#pauseMs)) {
      const events = this.#nextBatch();
      while (!(await this.#attempt(flow, send(events, attempt++)))) await setTimeout(100);
      this.acknowledged.push(...events);
    }
  }

  async #produce(): Promise<void> {
    const { brokers, topic } = this.#rig;
    const options = { createPartitioner: kafkajs.Partitioners.DefaultPartitioner, metadataMaxAge: 1_000 };
    const producer = kafkaClient(brokers).producer({ ...options, retry: { retries: 0 } });
    await this.#deliver("kafka", async (events) => {
      await producer.connect();
      await producer.send({ topic, messages: events.map((event) => ({ value: JSON.stringify(event) })) });
    });
    await producer.disconnect();
  }

  #post(): Promise<void> {
    const clients = this.#rig.collectors.map(({ http }) => new RuncastClient({ http, token: this.#rig.api.token }));
    return this.#deliver("http", (events, attempt) => clients[attempt % clients.length]!.publish(events));
  }

  async #ask(flow: "rpc" | "predict"): Promise<void> {
    const { http, redis, token } = this.#rig.api;
    const client = new RuncastClient({ ...(flow === "rpc" ? { redis } : { http, token }), timeoutMs: DEADLINE_MS });
    const count = ({ basis }: Prediction) => (this.modelled += Number(flow === "predict" && basis === "model"));
    while (this.#flowing) {
      const ended = new AbortController();
      this.#watch(flow, ended.signal).catch(() => {});
      await this.#attempt(flow, client.predict(MODELLED).then(count));
      ended.abort();
      await setTimeout(this.#pauseMs / 3);
    }
    client.close();
  }

  /** The grace begins once this process has seen the deadline pass, so that its own stalls are not held against a call. */
  async #watch(flow: Flow, signal: AbortSignal): Promise<void> {
    await setTimeout(DEADLINE_MS, undefined, { signal });
    await setTimeout(GRACE_MS, undefined, { signal });
    this.#misbehaviour.push(`a call over ${flow} outlasted its deadline`);
  }

  async #attempt(flow: Flow, work: Promise<unknown>): Promise<boolean> {
    try {
      await work;
      this.done[flow] += 1;
      return true;
    } catch (error) {
      if (error instanceof RuncastError && error.kind === "refused") this.#misbehaviour.push(error.message);
      this.failed[flow] += 1;
      return false;
    }
  }
}
