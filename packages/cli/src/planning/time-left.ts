import { overlaid, secondsOf, type TaskOptions, taskRequest } from "./arguments.ts";
import { durationText, rangeText, show } from "./output.ts";
import { plannerFor } from "./planner.ts";

export interface TimeLeftOptions extends TaskOptions {
  elapsed?: string;
}

export async function showTimeLeft(task: string | undefined, options: TimeLeftOptions): Promise<void> {
  const request = overlaid(taskRequest(task, options), { elapsedSeconds: secondsOf("--elapsed", options.elapsed) });
  const { elapsedSeconds } = request;
  if (typeof elapsedSeconds !== "number") throw new Error("say how long the task has run, with --elapsed");
  const planner = await plannerFor(options);
  show(await planner.predict(request), options, ({ quantiles }) => {
    if (!quantiles) throw new Error("nothing is known of this task");
    return [
      `Time left  ${rangeText(quantiles, (total) => durationText(Math.max(0, total - elapsedSeconds)))}`,
      `In all     ${rangeText(quantiles, durationText)}`,
    ];
  });
}
