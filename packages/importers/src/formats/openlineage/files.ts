import { ExternalSort } from "../../external-sort.ts";
import type { Place } from "../../summary.ts";
import type { JsonRecord } from "../../text/json.ts";
import { ValueError } from "../../values/errors.ts";
import type { JsonFormat, Outcome, Reader } from "../format.ts";
import { attemptRecord } from "../rows.ts";
import { type Attempt, attemptsOf } from "./attempts.ts";
import { lineageEvent, type Note, notesOn, type RunNotes, wasSkipped } from "./events.ts";
import type { RunHalf } from "./half.ts";
import { readLineageMessage } from "./message.ts";

export const openLineage: JsonFormat = {
  name: "openlineage",
  recognises: (record) =>
    "eventTime" in record && ("run" in record || "job" in record || "dataset" in record) && !("task" in record),
  createReader: () => new LineageFiles(),
};

type PlacedHalf = RunHalf & Place;
type PlacedAttempt = Attempt<PlacedHalf>;

/** In files the last word on a run decides, wherever it stands. So nothing is reported until all are read. */
class LineageFiles implements Reader<AsyncIterable<JsonRecord>> {
  readonly #halvesByRunId = new ExternalSort<PlacedHalf>();

  async *read(records: AsyncIterable<JsonRecord>, path: string): AsyncGenerator<Outcome> {
    for await (const record of records) {
      const outcome = attemptRecord(path, record, (message) => {
        const parsed = readLineageMessage(message);
        if (!parsed.ok) throw new ValueError(parsed.reason);
        if (!parsed.value) throw new ValueError("not the start or end of a run");
        this.#halvesByRunId.add(parsed.value.spec.id, { ...parsed.value, path, line: record.line });
      });
      if (outcome.skipped) yield outcome;
    }
  }

  async *finish(): AsyncIterable<Outcome> {
    const attemptsByRun = new ExternalSort<PlacedAttempt>();
    for (const halves of this.#halvesByRunId.drainGroups()) {
      const attempts = attemptsOf(halves.sort((a, b) => a.timeMs - b.timeMs));
      for (const attempt of attempts) attemptsByRun.add(attempt.start.spec.run ?? "", { ...attempt, halves: [] });
      yield* otherRows(halves, attempts);
    }
    const outcomesByTime = new ExternalSort<Outcome>();
    for (const attempts of attemptsByRun.drainGroups()) {
      for await (const [atMs, outcome] of outcomesOf(attempts)) outcomesByTime.add(atMs, outcome);
    }
    yield* outcomesByTime.drain();
  }
}

/** An attempt's event stands at the row of its last word. This accounts for the other rows. */
function* otherRows(halves: PlacedHalf[], attempts: PlacedAttempt[]): Iterable<Outcome> {
  const attemptOf = new Map(attempts.flatMap((attempt) => attempt.halves.map((half) => [half, attempt])));
  for (const half of halves) {
    const [{ path, line }, attempt] = [half, attemptOf.get(half)];
    if (!attempt) yield { path, line, skipped: "the end of a run with no START" };
    else if (half !== (attempt.end ?? attempt.start)) yield { path, line, isRepeat: half !== attempt.start };
  }
}

/** The attempts of one workflow run, in the order of their ends, and each with what was known by then. */
async function* outcomesOf(attempts: PlacedAttempt[]): AsyncGenerator<[atMs: number, Outcome]> {
  const notes = new NotesInMemory();
  const wholeRuns = attempts.filter(({ start }) => start.spec.wholeRun);
  for (const whole of wholeRuns) await notes.add([...notesOn({ ...whole, end: undefined }), ...notesOn(whole)]);
  const lastWholeRun = wholeRuns.sort((a, b) => a.start.timeMs - b.start.timeMs).at(-1);

  const endMs = ({ end }: PlacedAttempt) => end?.timeMs ?? Number.MAX_SAFE_INTEGER;
  // At one instant, a part ends before the whole.
  for (const attempt of attempts.sort((a, b) => endMs(a) - endMs(b) || b.start.timeMs - a.start.timeMs)) {
    const { path, line, timeMs } = attempt.end ?? attempt.start;
    const isLeftOver = !attempt.end && attempt.start.timeMs <= (lastWholeRun?.end?.timeMs ?? Number.NEGATIVE_INFINITY);
    if (isLeftOver) yield [timeMs, { path, line, skipped: "its workflow run ended without it" }];
    else if (await wasSkipped(attempt, notes)) yield [timeMs, { path, line, skipped: "a task that skipped itself" }];
    else {
      await notes.add(notesOn(attempt));
      yield [timeMs, { path, line, event: await lineageEvent(attempt, notes) }];
    }
  }
}

class NotesInMemory implements RunNotes {
  readonly #texts = new Map<string, Set<string>>();

  async add(notes: Note[]): Promise<void> {
    for (const [key, text] of notes) this.#texts.set(key, (this.#texts.get(key) ?? new Set<string>()).add(text));
  }

  async read(keys: string[]): Promise<string[]> {
    return keys.flatMap((key) => [...(this.#texts.get(key) ?? [])]);
  }
}
