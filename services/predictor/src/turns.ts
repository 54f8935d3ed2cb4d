import { setImmediate } from "node:timers/promises";
import { Unavailable } from "@runcast/service-kit";

const TURN_MS = 3;

/** Whether the caller's deadline has passed, or its connection has closed. */
export type HasLeft = () => boolean;

/** Ends work for which nobody is waiting any more. It is no fault of either side. */
export class Abandoned extends Unavailable {}

let lastTurn = Promise.resolve();

/**
 * For a long call to await between pieces of work. All long calls queue for one turn per round of the event loop,
 * so a quick call is delayed by a few turns however many of them there are.
 */
export function turnTaker(hasLeft: HasLeft): () => Promise<void> {
  let turnEndsAtMs = performance.now() + TURN_MS;
  return async () => {
    if (performance.now() < turnEndsAtMs) return;
    lastTurn = lastTurn.then(() => setImmediate());
    await lastTurn;
    if (hasLeft()) throw new Abandoned("the caller has left");
    turnEndsAtMs = performance.now() + TURN_MS;
  };
}
