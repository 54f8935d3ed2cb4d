import type { Attempt, RunHalf, RunNotes } from "@runcast/importers";

// A finished event cannot be taken back, and a live feed cannot wait for the last word on every run. So each job is
// believed until it is once seen to say more after an end. From then on, its ends are held back.

/** Ends of one kind within this of each other are one end, reported twice. */
const SAME_END_MS = 1_000;
const [MIN_QUIET_MS, MAX_QUIET_MS] = [60_000, 3_600_000];
/** How long a likely skip waits for its DAG's end. */
const DAG_PATIENCE_MS = 86_400_000;

type Habit = "goes-on" | "skips-itself";

/** The seconds that it took, each time that a job showed the habit. */
const habitKey = (workflow: string, task: string, habit: Habit) => JSON.stringify([workflow, null, task, habit]);

export interface Hold {
  forMs: number;
  /** It is surely over, and only its status is in doubt. */
  isOver: boolean;
}

/** What an attempt shows of its own job's habits or, if it is a DAG's, of its tasks'. */
export function habitsShown({ start: { spec }, end, halves }: Attempt): [key: string, text: string][] {
  const pausesMs = halves.flatMap((half, at) => {
    const next = halves[at + 1];
    return next && goesOn(half, next) ? [next.timeMs - half.timeMs] : [];
  });
  const shown = (task: string, habit: Habit, seconds: number): [string, string] => [
    habitKey(spec.workflow, task, habit),
    String(Math.ceil(seconds)),
  ];
  return [
    ...pausesMs.map((pauseMs) => shown(spec.task, "goes-on", pauseMs / 1000)),
    // A task that a branch leaves out never starts, and has no duration.
    ...(end?.skipped ?? []).flatMap(([task, seconds]) => (seconds ? [shown(task, "skips-itself", seconds)] : [])),
  ];
}

function goesOn(half: RunHalf, next: RunHalf): boolean {
  if (half.status === "running") return false;
  if (next.status === "running") return next.timeMs > half.timeMs;
  return next.status !== half.status || next.timeMs - half.timeMs > SAME_END_MS;
}

/** Whether an attempt's end should wait for a later word. */
export async function holdFor({ start, end }: Attempt, notes: RunNotes): Promise<Hold | undefined> {
  if (!end) return undefined;
  const longestMs = async (habit: Habit) => {
    const seconds = await notes.read([habitKey(start.spec.workflow, start.spec.task, habit)]);
    return seconds.length > 0 ? Math.max(...seconds.map(Number)) * 1000 : undefined;
  };
  const mayBeSkip = end.status === "succeeded" && start.upstream && end.isSkipped === undefined;
  const skipMs = mayBeSkip && start.mapIndex === undefined ? await longestMs("skips-itself") : undefined;
  if (skipMs !== undefined && end.timeMs - start.timeMs <= 2 * skipMs) return { forMs: DAG_PATIENCE_MS, isOver: true };

  const pauseMs = await longestMs("goes-on");
  if (pauseMs === undefined) return undefined;
  return { forMs: Math.min(MAX_QUIET_MS, Math.max(MIN_QUIET_MS, 2 * pauseMs)), isOver: false };
}
