import type { Forgotten } from "@runcast/contract";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { printable } from "../terminal.ts";
import { counted } from "../wording.ts";

export interface ForgetOptions extends ConnectionOptions {
  workflow?: string;
  match?: string;
  matchWorkflow?: string;
  oneOffs?: boolean;
  yes?: boolean;
}

/** Many thousands of task types take longer than any other call. */
const TIMEOUT_MS = 600_000;

export async function forget(task: string | undefined, options: ForgetOptions): Promise<void> {
  const { workflow, match: pattern, matchWorkflow: workflowPattern, oneOffs, yes } = options;
  const request = { task, workflow, pattern, workflowPattern, oneOffs, dryRun: !yes };
  const forgotten = await connect(options).admin.forget(request, { timeoutMs: TIMEOUT_MS });
  if (forgotten.oneOffRunsLeft > 0) {
    const left = counted(forgotten.oneOffRunsLeft, "matching run");
    console.error(
      `One-off names that do not match share a history with ${left}. That history stays; --one-offs forgets it whole.`,
    );
  }
  const what = described(forgotten);
  if (!yes)
    throw new Error(
      `this deletes the history and models of ${what}. \`runcast export\` saves the runs; --yes goes ahead`,
    );
  console.log(`Forgot ${what}.`);
}

function described({ runs, taskTypes, examples, oneOffHistories }: Forgotten): string {
  const names = examples.map(({ workflow, task }) => printable(`${task} of workflow ${workflow}`));
  const parts = [
    ...names,
    ...(taskTypes > names.length ? [counted(taskTypes - names.length, "more task type")] : []),
    ...(oneOffHistories > 0 ? [`the one-off names of ${counted(oneOffHistories, "workflow")}`] : []),
  ];
  return `${new Intl.ListFormat("en-GB").format(parts) || "nothing"}, with ${counted(runs, "retained run")}`;
}
