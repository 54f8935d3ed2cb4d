import { randomUUID } from "node:crypto";
import type { TaskKey } from "@runcast/contract";
import type { FinishedDigest } from "@runcast/model";
import { addDraftPage } from "../checkpoint.ts";
import { HISTORY_KINDS, type HistoryKind, isFullPack, kindOf } from "../history.ts";
import { looseMember, type Member, packOf } from "../history-members.ts";
import type { Shard } from "../store.ts";

interface History {
  /** Its place among `keys`, counted from 1 as Lua does. */
  place: number;
  loose: Member[];
  hasRuns: boolean;
}

/** New contents for a shard's histories, as one list of packs. Each is preceded by its history's place and its time. */
export class HistoryDraft {
  /** Of all histories that the draft replaces. */
  readonly keys: string[];
  runs = 0;
  readonly #shard: Shard;
  readonly #draft: string;
  readonly #histories: Map<string, History>;
  #packs = 0;

  constructor(shard: Shard, tasks: TaskKey[]) {
    this.#shard = shard;
    this.#draft = shard.keys.draft(randomUUID());
    this.keys = tasks.flatMap((task) => HISTORY_KINDS.map((kind) => shard.keys[kind](task)));
    this.#histories = new Map(this.keys.map((key, at) => [key, { place: at + 1, loose: [], hasRuns: false }]));
  }

  has(task: TaskKey, kind: HistoryKind): boolean {
    return this.#of(task, kind).hasRuns;
  }

  async add({ key, run }: FinishedDigest): Promise<void> {
    const history = this.#of(key, kindOf(run.event));
    history.hasRuns = true;
    history.loose.push({ timeMs: run.finishedAtMs, bytes: Buffer.from(looseMember(this.runs++, JSON.stringify(run))) });
    if (isFullPack(history.loose)) await this.#write(history);
  }

  async finish(): Promise<{ historyDraft: string; packs: number }> {
    for (const history of this.#histories.values()) if (history.loose.length > 0) await this.#write(history);
    return { historyDraft: this.#draft, packs: this.#packs };
  }

  #of(task: TaskKey, kind: HistoryKind): History {
    return this.#histories.get(this.#shard.keys[kind](task))!;
  }

  async #write({ place, loose }: History): Promise<void> {
    const members = loose.splice(0).sort((a, b) => a.timeMs - b.timeMs);
    const page = Buffer.concat([Buffer.from(`${place} ${members[0]!.timeMs} `), packOf(members)]);
    await addDraftPage(this.#shard, { draft: this.#draft, page });
    this.#packs += 1;
  }
}
