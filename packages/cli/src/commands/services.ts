import type { Service } from "@runcast/service-kit";
import { Command } from "commander";

type Start = (service: Service) => Promise<unknown>;

function serviceCommand(name: string, summary: string, defaultPort: number, load: () => Promise<Start>): Command {
  return new Command(name).description(`${summary}; configured by RUNCAST_ variables`).action(async () => {
    const [{ runProcess }, start] = await Promise.all([import("@runcast/service-kit"), load()]);
    await runProcess(name, process.env, async (service) => {
      await start(service);
      service.log.info({ http: await service.listen(defaultPort) }, "ready");
    });
  });
}

export const serviceCommands = [
  serviceCommand("collector", "take in events", 7861, async () => (await import("@runcast/collector")).startCollector),
  serviceCommand("trainer", "train models", 7862, async () => (await import("@runcast/trainer")).startTrainer),
  serviceCommand(
    "predictor",
    "answer requests",
    7860,
    async () => (await import("@runcast/predictor")).startLonePredictor,
  ),
];
