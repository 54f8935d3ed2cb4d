import type { ModelSettings } from "@runcast/model";
import { type Command, Option } from "commander";

/** The services' model settings, for the commands that run without them. */
export interface ModelOptions {
  driftThreshold?: string;
  driftWindow?: string;
  twoStage?: string;
  clustering?: string;
  without?: string;
  retrainEvery?: string;
}

const FLAGS: Record<string, string> = {
  driftThreshold: "--drift-threshold",
  driftWindow: "--drift-window",
  twoStage: "--two-stage or --clustering",
  withoutContext: "--without",
  retrainEveryRuns: "--retrain-every",
};

export function addModelOptions(command: Command, { withPolicy }: { withPolicy: boolean }): Command {
  const model = [
    new Option("--two-stage <learner[,learner]>", "pin the published method, with these learners in its two stages"),
    new Option("--clustering <em|dbscan>", "with --two-stage: fit one model per cluster"),
    new Option(
      "--without <kinds>",
      "leave out context: upstream, repeats, recent, slowness, pieces, machines, running",
    ),
  ];
  const policy = [
    new Option("--drift-threshold <ratio>", "rolling RAE below which nothing counts as drift (default: 0.25)"),
    new Option("--drift-window <runs>", "runs in the rolling RAE (default: 30)"),
    new Option("--retrain-every <runs>", "retrain periodically, in place of the drift policy"),
  ];
  for (const option of withPolicy ? [...model, ...policy] : model) command.addOption(option.helpGroup("Model:"));
  return command;
}

export async function modelSettingsOf(options: ModelOptions): Promise<ModelSettings> {
  const [{ parseWith }, { modelSettingsSchema }] = await Promise.all([
    import("@runcast/contract"),
    import("@runcast/model"),
  ]);
  if (options.clustering && !options.twoStage) throw new Error("--clustering needs --two-stage");
  const [stage1, stage2 = stage1] = options.twoStage?.split(",") ?? [];
  const numberOf = (text: string | undefined) => (text === undefined ? undefined : Number(text));
  const parsed = parseWith(modelSettingsSchema, {
    driftThreshold: numberOf(options.driftThreshold),
    driftWindow: numberOf(options.driftWindow),
    retrainEveryRuns: numberOf(options.retrainEvery),
    withoutContext: options.without?.split(","),
    twoStage: stage1 === undefined ? undefined : { stage1, stage2, clustering: options.clustering },
  });
  if (parsed.ok) return parsed.value;
  throw new Error(parsed.reason.replace(parsed.field, FLAGS[parsed.field.split(".")[0]!] ?? parsed.field));
}
