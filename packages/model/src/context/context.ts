import type { SucceededEvent, TaskSpec } from "@runcast/contract";
import type { ContextFeatures } from "../journal.ts";
import { type ModelSettings, usesContext } from "../settings.ts";
import { addLikeness, likenessesOf, typeKey } from "./own-history.ts";
import type { Sighting } from "./sightings.ts";
import type { Timelines } from "./timelines.ts";
import { addUpstream, upstreamKeys } from "./upstream.ts";

export interface Viewpoint {
  /** Only runs that finished strictly before this are known. */
  beforeMs: number;
  /** The task type's own runs from before this, its last drift, no longer describe it. */
  sinceMs: number;
  /** Without timestamps, what came earlier in a file says nothing of what a request will find. */
  isTimed: boolean;
}

export function contextOf(
  spec: TaskSpec,
  timelines: Timelines,
  view: Viewpoint,
  settings: ModelSettings,
): ContextFeatures {
  const context: ContextFeatures = {};
  if (usesContext(settings, "upstream")) addUpstream(context, timelines, spec, view.beforeMs);
  for (const likeness of view.isTimed ? likenessesOf(spec) : []) {
    if (usesContext(settings, likeness.kind)) addLikeness(context, timelines, likeness, view);
  }
  return context;
}

export function sightingOf(event: SucceededEvent, atMs: number): Sighting {
  const { cpuSeconds, userCpuSeconds, readBytes, writeBytes } = event.usage ?? {};
  return {
    atMs,
    task: event.task,
    seconds: event.durationSeconds,
    cpuSeconds: cpuSeconds ?? userCpuSeconds,
    readBytes,
    writeBytes,
    keys: [typeKey(event), ...likenessesOf(event).map(({ key }) => key), ...upstreamKeys(event)],
  };
}
