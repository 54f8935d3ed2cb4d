import { type GuardRails, type Rail, railSchema, type SetRailRequest } from "@runcast/contract";
import { script } from "./script.ts";
import type { Store } from "./store.ts";

const STOPPED = "stopped";
const SETTINGS = railSchema.omit({ workflow: true, task: true }).keyof().options;

/** Each setting has a field of its own, so that two operators who change one rail do not undo each other's change. */
type Field = [workflow: string | null, task: string | null, setting: string];

export type StoredRails = Record<string, string>;

const setScript = script("set-guard-rails");
const restoreScript = script("restore-guard-rails");

export async function readGuardRails({ home }: Store): Promise<GuardRails> {
  return guardRailsIn(await home.redis.hgetall(home.keys.guardRails));
}

/**
 * The stored rails, unless Redis has lost a change that the caller's `copy` has, in which case that is put back.
 * History refills by itself after such a loss, and advice that had been switched off must not come back with it.
 */
export async function refreshedRails({ home }: Store, copy: StoredRails): Promise<StoredRails> {
  const stored = await home.redis.hgetall(home.keys.guardRails);
  const { changedAtMs = "0" } = copy;
  if (Number(stored.changedAtMs ?? 0) >= Number(changedAtMs)) return stored;
  await restoreScript(home, { changedAtMs }, { args: Object.entries(copy).flat() });
  return copy;
}

/** The widest rail comes first. */
export function guardRailsIn({ [STOPPED]: stopped, changedAtMs: _changedAtMs, ...fields }: StoredRails): GuardRails {
  const rails = new Map<string, Rail>();
  for (const [field, value] of Object.entries(fields)) {
    const [workflow, task, setting] = JSON.parse(field) as Field;
    const scope = JSON.stringify([workflow ?? "", task ?? ""]);
    const rail = rails.get(scope) ?? { workflow: workflow ?? undefined, task: task ?? undefined };
    rails.set(scope, { ...rail, [setting]: JSON.parse(value) as unknown });
  }
  const byName = (a = "", b = "") => a.localeCompare(b);
  return {
    stopped: stopped !== undefined,
    rails: [...rails.values()].sort((a, b) => byName(a.workflow, b.workflow) || byName(a.task, b.task)),
  };
}

export async function setRail({ home }: Store, request: SetRailRequest): Promise<void> {
  const args = SETTINGS.filter((setting) => request.clear || request[setting] !== undefined).flatMap((setting) => [
    JSON.stringify([request.workflow ?? null, request.task ?? null, setting] satisfies Field),
    request[setting] === undefined ? "" : JSON.stringify(request[setting]),
  ]);
  await setScript(home, {}, { args });
}

export async function setStopped({ home }: Store, stopped: boolean): Promise<void> {
  await setScript(home, {}, { args: [STOPPED, stopped ? "true" : ""] });
}
