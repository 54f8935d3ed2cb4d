import type { TaskStatus } from "@runcast/model";

/** A task type has the first of these that applies. */
export const HEALTHS = ["killed", "drifting", "overdue", "held", "learning", "steady"] as const;
export type Health = (typeof HEALTHS)[number];

/** Good limits kill a run now and then. It takes this many of the latest, and this share of them, to be a warning. */
const ALARMING_KILLS = { runs: 3, share: 0.1 };

type Signs = Partial<Pick<TaskStatus, "recentKills" | "drifting" | "model">> & {
  isOverdue?: boolean;
  isHeld?: boolean;
};

export function healthOf({ recentKills, drifting, model, isOverdue, isHeld }: Signs): Health {
  const { runs = 0, timeouts = 0, memory = 0 } = recentKills ?? {};
  const killed = timeouts + memory >= Math.max(ALARMING_KILLS.runs, ALARMING_KILLS.share * runs);
  const applies = { killed, drifting, overdue: isOverdue, held: isHeld, learning: !model, steady: true };
  return HEALTHS.find((health) => applies[health])!;
}
