import type { LimitsRequest } from "@runcast/contract";
import type { AskTime, ReplayReport, Savings } from "@runcast/evaluation";
import type { Fact, Report } from "@runcast/studies/report";
import { counted, namerFor, riskText } from "../wording.ts";
import { accuracySections, verdictOn } from "./accuracy-sections.ts";
import { savingsSections } from "./savings-sections.ts";

/** What `--json` prints. */
export interface ReplayResult extends ReplayReport {
  savings: Savings & Pick<LimitsRequest, "risk" | "goal"> & { askedAt: AskTime };
}

export function replayReport(result: ReplayResult, facts: Fact[]): Report {
  const { tasks, savings } = result;
  const nameOf = namerFor(tasks);
  const aim =
    savings.goal === "least-waste" ? "the least waste of memory" : `a ${riskText(savings.risk)} risk of a kill`;
  const moment =
    savings.askedAt === "start"
      ? "as each task started. A queue asks sooner, and knows less: --at submission shows that"
      : "as each task was submitted";
  return {
    title: "What Runcast would have done",
    summary: [
      `A replay of ${counted(savings.succeededRuns, "succeeded run")} of ${counted(tasks.length, "task type")}. Runcast began with no history, and at each moment knew only what had finished before.`,
      ...verdictOn(result.overall),
    ].join(" "),
    facts: [...facts, ["Limits", `For ${aim}, asked for ${moment}`]],
    sections: [...savingsSections(savings, nameOf), ...accuracySections(result, nameOf)].sort(
      (a, b) => Number(a.isDetail ?? false) - Number(b.isDetail ?? false),
    ),
  };
}
