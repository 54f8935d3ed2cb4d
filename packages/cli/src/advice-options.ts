import { Option } from "commander";

/** Kept apart from the planner, so that declaring a command does not load the model. */
export function historyOption(): Option {
  return new Option("--history <files...>", "train on these files in place of asking the running system");
}

export function riskOption(): Option {
  return new Option("--risk <ratio>", "the accepted chance of being killed (default: 1%)");
}

export function leastWasteOption(): Option {
  return new Option("--goal <goal>", "advise the memory that wastes least, for an engine that retries").choices([
    "least-waste",
  ]);
}
