import { once } from "node:events";
import { dashboardLink } from "@runcast/dashboard";
import { startThrowawaySystem, type ThrowawaySystem } from "../local/runcast.ts";
import { ROUNDS, SLOWDOWN } from "./history.ts";
import { play, type Step } from "./play.ts";
import { HEADING, rowFor, summary } from "./report.ts";

const interrupted = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => interrupted.abort());

async function show(system: ThrowawaySystem): Promise<void> {
  console.log(`The collector, trainer and predictor are up on a private Redis, in a throwaway folder.
Watch on the dashboard: ${dashboardLink(system.endpoints)}
Streaming ${ROUNDS} rounds of sort, gzip and sha512sum, recorded with \`runcast run\`.
Each run is predicted over Redis RPC before Runcast is told of it. These are the ${SLOWDOWN.task} runs:

${HEADING}`);
  const steps: Step[] = [];
  for await (const step of play(system)) {
    if (interrupted.signal.aborted) return;
    const previous = steps.findLast(({ event }) => event.task === step.event.task);
    const row = step.event.task === SLOWDOWN.task && rowFor(step, previous);
    if (row) console.log(row);
    steps.push(step);
  }
  console.log(`\n${summary(steps)}\n\n\`npm start\` runs the same system, empty and persistent.`);
  // Only a person can look at the dashboard; a script that runs the demo needs it to end.
  if (interrupted.signal.aborted || !(process.stdout.isTTY || process.argv.includes("--stay"))) return;
  console.log(`\nThe dashboard stays up until Ctrl-C: ${dashboardLink(system.endpoints)}`);
  await once(interrupted.signal, "abort");
}

try {
  const system = await startThrowawaySystem();
  await show(system).finally(() => system.remove());
} catch (error) {
  if (!interrupted.signal.aborted) console.error((error as Error).message);
  process.exitCode = 1;
}
