import type { SucceededEvent } from "@runcast/contract";
import type { TaskStatus } from "@runcast/model";
import type { ThrowawaySystem } from "../local/runcast.ts";
import { recordedHistory } from "./history.ts";

export interface Step {
  round: number;
  event: SucceededEvent;
  /** What Runcast said before it was told of the run. */
  predictedSeconds: number | null;
  /** The task type once it had learned the run. */
  status: TaskStatus;
}

/** Does what a scheduler would for each recorded run: asks how long it will take, then reports how long it took. */
export async function* play(system: ThrowawaySystem): AsyncGenerator<Step> {
  const { client } = system;
  for (const event of recordedHistory()) {
    const { workflow, task, machine, inputs } = event;
    const { seconds } = await client.predict({ workflow, task, machine, inputs });
    const { rejected } = await client.publish(event);
    if (rejected[0]) throw new Error(`${event.id} was rejected: ${rejected[0].reason}`);
    await system.settle();
    const { tasks } = await client.get<{ tasks: TaskStatus[] }>("/v1/tasks");
    yield {
      round: Number(event.run),
      event,
      predictedSeconds: seconds,
      status: tasks.find((type) => type.task === task)!,
    };
  }
}
