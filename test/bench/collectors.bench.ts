import { sum } from "@runcast/model";
import { eventually } from "../support/system.ts";
import { fillTopic, learningRate, newTopic, withKafka } from "./support/feed.ts";
import { judge, printTable, sizesFromFlags, whole } from "./support/report.ts";
import { cpuSeconds, withStack } from "./support/stack.ts";
import { batchesOf } from "./support/workload.ts";

const { types, history, runs } = sizesFromFlags({ types: 400, history: 24, runs: 192 });

const COLLECTORS = 4;
const TRAINING_TIMEOUT_MS = 3_600_000;

await withKafka(async (broker) => {
  const { topic, env } = await newTopic(broker, COLLECTORS);
  await withStack(env, async (stack) => {
    const collectors = [stack.processes.collector];
    let sentRuns = 0;
    const send = async (runsPerType: number) => {
      await fillTopic(broker, topic, batchesOf({ types, runsPerType, firstRun: sentRuns }));
      sentRuns += runsPerType;
    };
    const foldedCounts = () =>
      Promise.all(collectors.map(async (each) => (await stack.apiAt(each).metrics()).runcast_folded_events_total!));

    async function measure() {
      // A new process compiles its code as it goes, which is no cost per event.
      await send((runs * collectors.length) / COLLECTORS);
      await learningRate(stack, types * sentRuns);
      const foldedBefore = await foldedCounts();
      await send(runs);
      const cpu = () => sum([...collectors, stack.processes.predictor, stack.redis].map(cpuSeconds));
      const cpuBefore = cpu();
      const perSecond = await learningRate(stack, types * sentRuns);
      const cpuMicroseconds = (1e6 * (cpu() - cpuBefore)) / (types * runs);
      const percents = (await foldedCounts()).map((count, at) => (100 * (count - foldedBefore[at]!)) / (types * runs));
      return { perSecond, cpuMicroseconds, percents };
    }

    // The trainer's work does not depend on the collectors. Without it, both measurements meet the same models.
    await send(history);
    await stack.api("predictor").settle(types * history, TRAINING_TIMEOUT_MS);
    await stack.processes.trainer.end();
    const one = await measure();

    while (collectors.length < COLLECTORS) collectors.push(await stack.startAnother("collector"));
    const lastOf = (field: string, output: string) => output.match(new RegExp(`"${field}":\\[.*?]`, "g"))?.at(-1) ?? "";
    const isShared = (output: string) =>
      /\[\d]/.test(lastOf(topic, output)) && /\[(\d+,){3}\d+]/.test(lastOf("shards", output));
    await eventually("partitions and shards to be shared out", () =>
      collectors.every(({ output }) => isShared(output)),
    );
    const four = await measure();

    console.log(
      `${whole(types * runs)} events in ${types} task types. CPU is the collectors', a predictor's and Redis's.`,
    );
    printTable(
      ["collectors", "events/s", "CPU µs per event", "% of the events that each folds"],
      [one, four].map(({ perSecond, cpuMicroseconds, percents }) => [
        String(percents.length),
        whole(perSecond),
        whole(cpuMicroseconds),
        percents.map(whole).join(", "),
      ]),
    );
    judge([
      { what: "smallest share, %", value: Math.min(...four.percents), atLeast: 15 },
      { what: "largest share, %", value: Math.max(...four.percents), atMost: 35 },
      { what: "CPU per event, over one collector's", value: four.cpuMicroseconds / one.cpuMicroseconds, atMost: 1.25 },
    ]);
  });
});
