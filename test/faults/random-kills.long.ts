import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { scatter } from "../support/runs.ts";
import { startRig } from "./rig.ts";
import { Traffic } from "./traffic.ts";

const KILLS = Number(process.env.RUNCAST_TEST_KILLS ?? 100);
const SEED = Number(process.env.RUNCAST_TEST_SEED ?? 1);
const KILLS_PER_CHECK = 20;

test(`${KILLS} random kills lose and double nothing`, async () => {
  const rig = await startRig();
  onTestFinished(() => rig.remove());
  const traffic = new Traffic(rig);
  let draws = SEED * 10_000;
  const draw = () => scatter((draws += 1));
  const dawdle = (maxMs: number) => setTimeout(draw() * maxMs);

  const restart = (service: (typeof rig.services)[number]) => async () => {
    await service.end("SIGKILL");
    await dawdle(500);
    await service.start();
  };
  const targets: [name: string, weight: number, kill: () => Promise<void>][] = [
    ["collector 1", 4, restart(rig.collectors[0]!)],
    ["collector 2", 4, restart(rig.collectors[1]!)],
    ["trainer", 4, restart(rig.trainer)],
    ["predictor", 3, restart(rig.predictor)],
    ["redis", 2, () => rig.redis.restart()],
    [
      "redis, losing its tail",
      2,
      async () => {
        const cutTail = await rig.markRedisFile();
        await dawdle(1_500);
        await rig.redis.kill();
        cutTail();
        await rig.redis.start();
      },
    ],
    ["broker", 1, () => rig.kafka.restart()],
  ];
  const lots = targets.flatMap((target) => Array<typeof target>(target[1]).fill(target));

  const kills: Record<string, number> = {};
  for (let done = 0; done < KILLS; ) {
    traffic.start();
    await traffic.flows();
    do {
      const [name, , kill] = lots[Math.floor(draw() * lots.length)]!;
      await dawdle(1_500);
      await kill();
      kills[name] = (kills[name] ?? 0) + 1;
    } while (++done % KILLS_PER_CHECK !== 0 && done < KILLS);
    await traffic.verify();
    console.log({ done, kills, events: traffic.acknowledged.length, succeeded: traffic.done, failed: traffic.failed });
  }
  for (const [flow, failures] of Object.entries(traffic.failed)) expect(failures, `${flow} was hit`).toBeGreaterThan(0);
});
