import type { TaskSpec } from "@runcast/contract";
import { rememberLast } from "../numbers/collections.ts";
import { hashText } from "../numbers/hash.ts";
import { KEPT } from "./parameters.ts";

/** These inputs are numbers, but more of them does not make a task larger. */
const ALLOCATIONS = new Set(["cpus", "threads", "nodes", "gpus"]);
/** Inputs such as `has.age` name the columns of a data set, which come in too many combinations to compare. */
const isColumn = (name: string) => name.startsWith("has.");

/** What a task is compared by. Each is named by its field, such as `inputs.genome`. */
export interface Traits {
  /** These must be equal. Each value is a hash of the field and its text. */
  labels: Map<string, number>;
  sizes: Record<string, number>;
}

export const traitsOf = rememberLast(({ task, version, machine, inputs = {} }: TaskSpec): Traits => {
  const traits: Traits = { labels: new Map(), sizes: {} };
  const label = (field: string, value: string | number | boolean | undefined) => {
    if (value !== undefined) traits.labels.set(field, shortHash(`${field}=${value}`));
  };
  let sizes = 0;
  for (const [name, value] of Object.entries(inputs)) {
    if (isColumn(name)) continue;
    if (typeof value !== "number" || ALLOCATIONS.has(name) || name === "user") label(`inputs.${name}`, value);
    else if (sizes++ < KEPT.sizes) traits.sizes[`inputs.${name}`] = value;
  }
  label("task", task);
  label("version", version);
  label("machine.provider", machine?.provider);
  label("machine.type", machine?.type);
  // Beside a stated request, or a machine type, the vCPUs add nothing: they may be a shared node's.
  if (inputs.cpus === undefined && machine?.type === undefined) label("machine.vcpus", machine?.vcpus);
  return traits;
});

/** Small enough for V8 to store in place. Only a few hundred are ever compared with each other. */
export const shortHash = (text: string) => (hashText(text) % 2 ** 30) | 0;
export const hashOf = (text: string | undefined) => (text === undefined ? undefined : shortHash(text));
