import { type Fact, finding, type Report, type Section, table, text } from "../report/report.ts";
import { omissions, RAE_MEANING, rounded, scopeOf, testMethodOf } from "../wording.ts";
import { accuracyFindings } from "./accuracy-findings.ts";
import { accuracySections } from "./accuracy-report.ts";
import { contributionsSection } from "./contributions-report.ts";
import type { Evaluation, TaskEvaluation } from "./evaluate.ts";
import { newMachineFindings, portabilitySections } from "./portability-report.ts";
import type { Measure } from "./profile.ts";

const PROFILE_COLUMNS: [measure: Measure, heading: string, unit: number][] = [
  ["durationSeconds", "Time (s)", 1],
  ["cpuUtilisation", "CPU (%)", 0.01],
  ["peakMemoryBytes", "Peak memory (MB)", 1e6],
  ["writeBytes", "Written (MB)", 1e6],
  ["readBytes", "Read (MB)", 1e6],
  ["transferBytes", "Transferred (MB)", 1e6],
  ["bandwidthBytesPerSecond", "Bandwidth (Mbit/s)", 1e6 / 8],
];

export function evaluationReport(evaluation: Evaluation): Report {
  const { tasks, portability } = evaluation;
  const notes = omissions(evaluation);
  const findings = [...accuracyFindings(evaluation), ...newMachineFindings(portability)];
  return {
    title: "Evaluation of the two-stage method",
    summary: `After Pham, Durillo and Fahringer, on ${scopeOf(tasks)}. ${RAE_MEANING}`,
    facts: methodFacts(evaluation),
    sections: [
      { title: "Findings", blocks: findings.map(finding) },
      ...accuracySections(evaluation),
      ...(tasks[0]?.profile ? [profileSection(tasks)] : []),
      ...(tasks[0]?.contributions ? [contributionsSection(tasks)] : []),
      ...(portability ? portabilitySections(portability) : []),
      ...(notes.length > 0 ? [{ title: "Not covered", blocks: notes }] : []),
    ],
  };
}

function methodFacts(evaluation: Evaluation): Fact[] {
  const { seed, folds, learners, stage2Training, clustering, meanAccuracy, tasks, portability } = evaluation;
  const facts: (Fact | undefined)[] = [
    ["Seed", String(seed)],
    (meanAccuracy ?? tasks[0]?.contributions) && ["Tested by", testMethodOf(folds)],
    meanAccuracy && ["Learners", learners.join(", ")],
    meanAccuracy && ["Clustering", clustering ? `one model per ${clustering.toUpperCase()} cluster` : "none"],
    (meanAccuracy ?? portability) && ["Stage 2", `learns from ${stage2Training} usage`],
  ];
  return facts.filter((fact) => fact !== undefined);
}

function profileSection(tasks: readonly TaskEvaluation[]): Section {
  const columns = PROFILE_COLUMNS.filter(([measure]) => tasks.some(({ profile }) => profile?.[measure]));
  const rows = tasks.map(({ name, profile }) => [
    name,
    ...columns.map(([measure, , unit]) => {
      const spread = profile?.[measure];
      return spread ? `${rounded(spread.mean / unit)} ± ${rounded(spread.deviation / unit)}` : "-";
    }),
  ]);
  return {
    title: "Resource profile",
    blocks: [
      text("Mean and standard deviation per run. A CPU use of 100% is one core kept busy."),
      table(["Task", ...columns.map(([, heading]) => heading)], rows),
    ],
  };
}
