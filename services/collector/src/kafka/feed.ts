import type { Parsed, TaskEvent } from "@runcast/contract";

/** A topic and the way to read it. */
export interface Feed {
  topic: string;
  /** Whether a rejected message is copied to the rejected topic. Engines' own formats can hold secrets. */
  copiesRejects: boolean;
  /**
   * What a message yields: any number of events, or reasons to reject it. A message can be decoded more than once.
   * Throwing `Unavailable` has the message read again later.
   */
  decode: (text: string, nowMs: number) => Parsed<TaskEvent>[] | Promise<Parsed<TaskEvent>[]>;
}
