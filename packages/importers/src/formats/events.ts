import { hasEnded } from "@runcast/contract";
import { FingerprintCounts } from "../fingerprints.ts";
import { isObject } from "../text/json.ts";
import type { JsonFormat } from "./format.ts";

export const eventLines: JsonFormat = {
  name: "events",
  recognises: (record) => typeof record.task === "string" && typeof record.id === "string",
  createReader: ({ note }) => {
    const [ids, runs] = [new FingerprintCounts(), new FingerprintCounts()];

    /** An event's id is its producer's word, so a repeat is dropped even if it differs. That must not go unseen. */
    function watchId(event: Record<string, unknown>): void {
      if (!hasEnded(event)) return;
      const id = JSON.stringify([event.workflow, event.id]);
      const isNewRun = runs.add(JSON.stringify([id, event.task, event.durationSeconds, event.startedAt])) === 1;
      if (ids.add(id) > 1 && isNewRun) {
        note("events that differ share an id, and only the first counts; give each its own, or pass --format table");
      }
    }

    return {
      async *read(records, path) {
        for await (const record of records) {
          const { line } = record;
          if (record.ok && isObject(record.value)) watchId(record.value);
          yield record.ok ? { path, line, event: record.value } : { path, line, skipped: record.reason };
        }
      },
    };
  },
};
