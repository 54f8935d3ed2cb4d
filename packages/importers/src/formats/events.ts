import type { JsonFormat } from "./format.ts";

export const eventLines: JsonFormat = {
  name: "events",
  recognises: (record) => typeof record.task === "string",
  createReader: () => ({
    async *read(records, path) {
      for await (const record of records) {
        const { line } = record;
        yield record.ok ? { path, line, event: record.value } : { path, line, skipped: record.reason };
      }
    },
  }),
};
