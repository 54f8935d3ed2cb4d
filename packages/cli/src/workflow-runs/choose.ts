import { DEFAULT_WORKFLOW, type RunList } from "@runcast/contract";

export interface RunChoice {
  workflow?: string;
  run?: string;
}

/** Engines name their runs with ids that nobody remembers, so the default is the latest run under way. */
export async function chosenRun(
  { workflow, run }: RunChoice,
  list: (params: { workflow?: string; limit: number }) => Promise<RunList> | RunList,
): Promise<Required<RunChoice> | undefined> {
  if (run !== undefined) return { workflow: workflow ?? DEFAULT_WORKFLOW, run };
  const [latest] = (await list({ workflow, limit: 1 })).underWay;
  return latest && { workflow: latest.workflow, run: latest.run };
}
