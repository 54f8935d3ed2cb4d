import { LRUCache } from "lru-cache";
import { headLines, linesOf } from "../../text/lines.ts";
import { parseTime } from "../../values/dates.ts";
import { jsonFields } from "../../values/fields.ts";
import type { TextFormat } from "../format.ts";
import { PBS_MISSING, type PbsJob, pbsOutcome } from "./job.ts";

const RECORD = /^(\d\d\/\d\d\/\d{4} \d\d:\d\d:\d\d)(?:\.\d+)?;([A-Za-z]);([^;]*);(.*)$/s;
/** A quoted value is passed over whole, since it may hold what looks like a key. */
const KEY_OR_QUOTED = /(?:^| )([\w.-]{1,100})=("[^"]*"|'[^']*')?/g;
const MAX_WAITING_CHARACTERS = 32 * 2 ** 20;

/** The accounting logs of PBS Professional, OpenPBS and Torque. */
export const pbsAccounting: TextFormat = {
  name: "pbs",
  recognises: (source) => headLines(source, 5).some(({ text }) => RECORD.test(text)),
  createReader: ({ options }) => {
    const waiting = new LRUCache<string, string>({
      maxSize: MAX_WAITING_CHARACTERS,
      sizeCalculation: (record) => record.length,
    });

    /** A job is queued at Q, starts at S, is deleted at D and ends at E. R ends an attempt that will be run again. */
    function jobOf(record: string): PbsJob | undefined {
      const [, loggedAt = "", type, jobId = "", message = ""] = RECORD.exec(record) ?? [];
      const queued = type === "D" ? waiting.get(jobId) : undefined;
      if (type === "Q" && message.includes("qtime=")) waiting.set(jobId, record);
      else if (type === "S" || type === "D" || type === "E") waiting.delete(jobId);
      if (queued) return deletedWhileWaiting(queued, loggedAt);
      if (type !== "E" && type !== "R") return undefined;
      const attributes = jsonFields(attributesIn(message), PBS_MISSING);
      return { jobId, attributes, status: type === "R" ? "cancelled" : undefined };
    }

    return {
      async *read(source, path) {
        for await (const { line, text } of linesOf(source)) {
          const job = jobOf(text);
          if (job) yield pbsOutcome(path, line, job, options.task);
          else
            yield {
              path,
              line,
              skipped: RECORD.test(text) ? "not the end of a job" : "not a record of PBS's accounting",
            };
        }
      },
    };
  },
};

/** Such a job has no record of its end. The log's own stamps are local, so only the time between them is used. */
function deletedWhileWaiting(queuedRecord: string, deletedAt: string): PbsJob {
  const [, queuedAt = "", , jobId = "", message = ""] = RECORD.exec(queuedRecord) ?? [];
  const [queuedMs = 0, deletedMs = 0] = [queuedAt, deletedAt].map((stamp) => parseTime(stamp, "mdy")?.wallClockMs);
  const attributes = attributesIn(message);
  const end = Number(attributes.qtime) + Math.max(0, deletedMs - queuedMs) / 1000;
  return { jobId, attributes: jsonFields({ ...attributes, end }, PBS_MISSING) };
}

/** A value runs up to the next key, since Torque does not quote the spaces in a job's name. */
function attributesIn(message: string): Record<string, string> {
  const keys = [...message.matchAll(KEY_OR_QUOTED)];
  const attributes = keys.map(({ 0: whole, 1: key, 2: quoted, index }, at) => {
    return [key, quoted?.slice(1, -1) ?? message.slice(index + whole.length, keys[at + 1]?.index).trim()];
  });
  return Object.fromEntries(attributes);
}
