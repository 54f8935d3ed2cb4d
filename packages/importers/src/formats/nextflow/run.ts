import type { TaskEventInput } from "@runcast/contract";
import { ExternalSort } from "../../external-sort.ts";
import type { Fields } from "../../values/fields.ts";
import { digest } from "../../values/records.ts";
import type { EventOutcome, ImportContext, Outcome } from "../format.ts";
import { attempt } from "../rows.ts";
import { mergeKeyOf, nextflowEvent } from "./task.ts";

/**
 * The tasks of one trace or report, which are one workflow run. The run is named after the first task that it ran
 * itself. That stays the same as the file grows or moves, and differs when the run is resumed.
 */
export class TracedRun {
  readonly #path: string;
  readonly #context: ImportContext;
  /** Cached tasks that came before the run had its name. */
  readonly #cached = new ExternalSort<EventOutcome>();
  #name?: string;

  constructor(path: string, context: ImportContext) {
    this.#path = path;
    this.#context = context;
  }

  *add(line: number, trace: Fields): Iterable<Outcome> {
    const outcome = attempt(this.#path, line, () => nextflowEvent(trace));
    const { event } = outcome;
    if (!event) return yield outcome;
    outcome.mergeKey = mergeKeyOf(event, trace);
    this.#context.nextflowJobs.addProcess(event.task);
    if (!this.#name) {
      if (trace.text("status")?.toUpperCase() === "CACHED") return this.#cached.add(0, { ...outcome, event });
      this.#name = nameAfter(event);
      yield* this.finish();
    }
    event.run = this.#name;
    yield outcome;
  }

  *finish(): Iterable<Outcome> {
    for (const outcome of this.#cached.drain()) {
      outcome.event.run = this.#name ??= nameAfter(outcome.event);
      yield outcome;
    }
  }
}

function nameAfter({ id }: TaskEventInput): string {
  return `trace-${digest([id]).slice(0, 10)}`;
}
