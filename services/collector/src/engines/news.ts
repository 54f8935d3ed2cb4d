import { nameSchema, type TaskEventInput } from "@runcast/contract";
import { z } from "zod";

/** One collector serves many pipelines, so each may name itself in the address that it posts to. */
export const addressSchema = z.object({ workflow: nameSchema.optional(), run: nameSchema.optional() });
export type Address = z.output<typeof addressSchema>;

/** What an engine's message amounts to, under the engine's own names. */
export interface News {
  events: TaskEventInput[];
  /** The OpenLineage half that brought it. */
  half?: string;
  /** A workflow run, or one task, that is over although no event says so. */
  over?: { workflow: string; run?: string; id?: string; failed?: true; cancelled?: true; atMs?: number };
  /** A workflow run that has started, or been resumed. */
  opened?: { workflow: string; run: string; atMs?: number };
}
