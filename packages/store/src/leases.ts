import { script } from "./script.ts";
import type { Shard, Store } from "./store.ts";

/** Short, so that a killed collector is soon replaced. */
const LEASE_MS = 3_000;
export const LEASE_RENEWAL_MS = 500;

const shareFolds = script<number[]>("share-folds");

/** Keeps a collector among those that share the folds, and gives the shards that are its own from now on. */
export async function renewLease({ home, shards }: Store, collector: string): Promise<Shard[]> {
  return (await shareFolds(home, { collector, leaseMs: LEASE_MS })).map((index) => shards[index]!);
}

export async function releaseLease({ home }: Store, collector: string): Promise<void> {
  await shareFolds(home, { collector, leaseMs: 0 });
}
