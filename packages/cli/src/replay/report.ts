import type { Fact, Report } from "@runcast/studies/report";
import { counted, namerFor, riskText } from "../wording.ts";
import { accuracySections } from "./accuracy-sections.ts";
import type { ReplayResult } from "./result.ts";
import { resourceSections, totalSection } from "./savings-sections.ts";
import { outlookSections, savingsSummary } from "./savings-summary.ts";
import { wasterSections } from "./waster-sections.ts";

export function replayReport(result: ReplayResult, facts: Fact[]): Report {
  const { tasks, savings } = result;
  const nameOf = namerFor(tasks);
  const aim =
    savings.goal === "least-waste" ? "the least waste of memory" : `a ${riskText(savings.risk)} risk of a kill`;
  const moment =
    savings.askedAt === "start"
      ? "as each task started. A queue asks sooner, and knows less, unless its waiting jobs are resized"
      : "as each task was submitted";
  const sections = [
    ...outlookSections(savings),
    totalSection(savings),
    ...wasterSections(savings, nameOf),
    ...resourceSections(savings, nameOf),
    ...accuracySections(result, nameOf),
  ];
  return {
    title: "What Runcast would have done",
    summary: savingsSummary(savings).join(" "),
    facts: [
      ...facts,
      [
        "Replayed",
        `${counted(savings.succeededRuns, "succeeded task")} of ${counted(tasks.length, "type")}, beginning with no history`,
      ],
      ["Limits", `For ${aim}, asked for ${moment}`],
    ],
    sections: sections.sort((a, b) => Number(a.isDetail ?? false) - Number(b.isDetail ?? false)),
  };
}
