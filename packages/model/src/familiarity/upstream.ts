import type { TaskSpec } from "@runcast/contract";
import { subjectStems } from "../features/subject.ts";
import { pushLatest, setLatest } from "../numbers/collections.ts";
import { hashText } from "../numbers/hash.ts";
import { KEPT } from "./parameters.ts";

/** Each time at which a subject's largest I/O grew. */
export type Growth = [atMs: number, bytes: number][];

/** How large each subject of a workflow run is: the most that any finished task on it has read and written. */
export class UpstreamSizes {
  readonly subjects = new Map<number, Growth>();

  learn({ run, subject }: TaskSpec, atMs: number, ioBytes: number | undefined): void {
    if (run === undefined || subject === undefined || ioBytes === undefined) return;
    // The lane `DA48_L1` also tells of the sample `DA48`.
    for (const name of [subject, ...subjectStems(subject)]) {
      const key = keyOf(run, name);
      const growth = this.subjects.get(key) ?? [];
      if (ioBytes <= (growth.at(-1)?.[1] ?? 0)) continue;
      pushLatest(growth, [atMs, ioBytes], KEPT.growths);
      setLatest(this.subjects, key, growth, KEPT.subjects);
    }
  }

  bytesOf({ run, subject }: TaskSpec, beforeMs: number): number | undefined {
    if (run === undefined || subject === undefined) return undefined;
    return this.subjects.get(keyOf(run, subject))?.findLast(([atMs]) => atMs < beforeMs)?.[1];
  }
}

const keyOf = (run: string, subject: string) => hashText(subject, hashText(run));
