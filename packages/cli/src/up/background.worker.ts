import { startCollector } from "@runcast/collector";
import { runThread } from "@runcast/service-kit";
import { startTrainer } from "@runcast/trainer";

await runThread((service, identity) => Promise.all([startCollector(service, identity), startTrainer(service)]));
