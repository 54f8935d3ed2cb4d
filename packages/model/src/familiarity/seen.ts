import type { TaskSpec, WarningCode } from "@runcast/contract";
import { pushLatest } from "../numbers/collections.ts";
import { FAMILIARITY, KEPT } from "./parameters.ts";
import { traitsOf } from "./traits.ts";

/** The values that succeeded runs have had, by field. Plain JSON. */
export interface Seen {
  runs: number;
  fields: Record<string, SeenField>;
}

interface SeenField {
  runs: number;
  /** For a label: its latest distinct values, and how many runs brought a new one. */
  values?: number[];
  firsts?: number;
  /** For a size. */
  range?: [low: number, high: number];
}

/** Something in a request that no run had, or that it lacks and all runs had. */
export interface Novelty {
  code: WarningCode;
  detail: string;
}

export function noteSeen(seen: Seen, spec: TaskSpec): void {
  const { labels, sizes } = traitsOf(spec);
  const counted = (name: string) => {
    const isKept = name in seen.fields || Object.keys(seen.fields).length < KEPT.fields;
    const field = isKept ? (seen.fields[name] ??= { runs: 0 }) : { runs: 0 };
    field.runs++;
    return field;
  };
  seen.runs++;
  if (spec.subject !== undefined) counted("subject");
  for (const [name, value] of labels) {
    const field = counted(name);
    if ((field.values ??= []).includes(value)) continue;
    pushLatest(field.values, value, KEPT.labelValues);
    field.firsts = (field.firsts ?? 0) + 1;
  }
  for (const name in sizes) {
    const size = sizes[name]!;
    const range = (counted(name).range ??= [size, size]);
    range[0] = Math.min(range[0], size);
    range[1] = Math.max(range[1], size);
  }
}

/** A label that most runs have a new value of, such as a file's name, tells nothing by being new again. */
export function isId({ fields }: Seen, name: string): boolean {
  const { firsts = 0, runs = 0 } = fields[name] ?? {};
  return name !== "inputs.user" && firsts >= FAMILIARITY.manyRuns && 2 * firsts > runs;
}

export function noveltiesOf(seen: Seen, spec: TaskSpec): Novelty[] {
  const { labels, sizes } = traitsOf(spec);
  const novelties: Novelty[] = [];
  const add = (code: WarningCode, detail: string) => novelties.push({ code, detail });
  for (const [name, value] of labels) {
    const field = seen.fields[name];
    if (isId(seen, name) || field?.values?.includes(value)) continue;
    if (name === "version") add("unseen-version", "no run had this version");
    else if (name.startsWith("machine.")) add("unseen-machine", `no run had this ${name}`);
    else if (field) add("input-out-of-range", `no run had this value of ${name}`);
    else add("unknown-input", `no run had ${name}`);
  }
  for (const name in sizes) {
    const size = sizes[name]!;
    const range = seen.fields[name]?.range;
    if (!range) add("unknown-input", `no run had a number for ${name}`);
    else if (size < range[0] || size > range[1]) add("input-out-of-range", `${name} was ${range.join(" to ")}`);
  }
  for (const name in seen.fields) {
    if (seen.fields[name]!.runs * FAMILIARITY.sameFactor < seen.runs) continue;
    // Where an engine reports no inputs, the subject is all that tells a large task from a small one.
    const lacksSubject = name === "subject" && spec.subject === undefined && !spec.inputs && !spec.parents;
    if (lacksSubject || (name.startsWith("inputs.") && !labels.has(name) && !(name in sizes)))
      add("missing-input", name);
  }
  return novelties;
}
