import {
  type DecisionList,
  decisionsRequestSchema,
  type GuardRails,
  MAX_RAILS,
  parseWith,
  resizesSchema,
  setRailRequestSchema,
  switchAdviceRequestSchema,
  withoutNulls,
} from "@runcast/contract";
import { InvalidInput, needing, type Service, valueOrThrow } from "@runcast/service-kit";
import { readGuardRails, recordResizes, setRail, setStopped } from "@runcast/store";
import { turnTaker } from "../turns.ts";
import type { View } from "../view.ts";
import { CurrentRails } from "./current-rails.ts";
import { listDecisions } from "./record.ts";

/** The guard rails and the record of decisions. Only a report of resizes is open to a scheduler's token. */
export function serveDecisions({ http, log }: Service, { store, rails }: View): void {
  const storedRails = () => needing("Redis", readGuardRails(store));

  async function afterChange(change: Promise<void>, facts: object): Promise<GuardRails> {
    await needing("Redis", change);
    log.info(facts, "guard rails changed");
    // This predictor's copy is what restores the change, should Redis lose it.
    await Promise.all([CurrentRails.inEffect(), needing("Redis", rails.read())]);
    return storedRails();
  }

  http.post("/v1/rails", storedRails);

  http.post("/v1/rail", async ({ body }): Promise<GuardRails> => {
    const request = valueOrThrow(parseWith(setRailRequestSchema, body));
    const { workflow, task, clear: _clear, ...settings } = request;
    const others = (await storedRails()).rails.filter((rail) => rail.workflow !== workflow || rail.task !== task);
    if (others.length >= MAX_RAILS && Object.keys(settings).length > 0)
      throw new InvalidInput(`workflow: there are ${MAX_RAILS} rails already; clear one first`, "workflow");
    return afterChange(setRail(store, request), request);
  });

  http.post("/v1/switch", ({ body }): Promise<GuardRails> => {
    const request = valueOrThrow(parseWith(switchAdviceRequestSchema, body));
    return afterChange(setStopped(store, request.stopped), request);
  });

  http.post("/v1/decisions", ({ body = {}, socket }): Promise<DecisionList> => {
    const request = valueOrThrow(parseWith(decisionsRequestSchema, withoutNulls(body)));
    return needing(
      "Redis",
      listDecisions(
        store,
        request,
        turnTaker(() => socket.destroyed),
      ),
    );
  });

  http.post("/v1/resizes", { config: { scope: "report" } }, async ({ body }) => {
    const given = Array.isArray(body) ? body.map((resize) => withoutNulls(resize)) : body;
    const resizes = valueOrThrow(parseWith(resizesSchema, given));
    await needing("Redis", recordResizes(store, resizes, Date.now()));
    return { recorded: resizes.length };
  });
}
