import { Command } from "commander";
import { addNamingOptions, type NamingOptions, namingRulesOf } from "../naming-options.ts";

interface UpOptions extends NamingOptions {
  data?: string;
  port?: string;
  redis?: string;
  kafka?: string;
}

export const upCommand = addNamingOptions(new Command("up"))
  .description("run the collector, the trainer and the predictor on this machine")
  .option("--data <folder>", "where the data and endpoints.json are kept (default: .runcast)")
  .option("--port <number>", "the HTTP port; 0 takes a free one (default: 7860)")
  .option("--redis <url>", "use this Redis in place of a private one")
  .option("--kafka <host:port>", "read events from these brokers, separated by commas")
  .action(async ({ data, port, redis, kafka, ...naming }: UpOptions) => {
    // An address can hold a password, and arguments show in every user's process list.
    if (redis) process.title = "runcast up";
    const given = {
      RUNCAST_DATA_DIR: data,
      RUNCAST_PORT: port,
      RUNCAST_REDIS_URL: redis,
      RUNCAST_KAFKA_BROKERS: kafka,
      RUNCAST_RULES: JSON.stringify(await namingRulesOf(naming)),
    };
    const { up } = await import("../up/up.ts");
    await up(given);
  });
