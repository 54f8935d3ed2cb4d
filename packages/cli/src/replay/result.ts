import type { LimitsRequest } from "@runcast/contract";
import type { AskTime, Limits, Outlook, ReplayReport, Savings, TaskGroup } from "@runcast/evaluation";

export interface ReplaySavings extends Savings, Pick<LimitsRequest, "risk" | "goal"> {
  askedAt: AskTime;
  tasks: (TaskGroup & { suggested: Limits })[];
  outlook: Outlook;
}

/** What `--json` prints. */
export interface ReplayResult extends ReplayReport {
  savings: ReplaySavings;
}
