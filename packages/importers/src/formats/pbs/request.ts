import { type Fields, jsonFields } from "../../values/fields.ts";
import { total } from "../../values/records.ts";

/** What a job asked for over all its nodes. Older servers state no totals, so those are added up from its chunks. */
export function requestOf(job: Fields) {
  const slots = job.text("exec_host")?.split("+") ?? [];
  const hosts = [...new Set(slots.flatMap((slot) => slot.split("/", 1)))];
  const chunks = chunksOf(job);
  const sum = (amountOf: (chunk: Fields) => number | undefined) =>
    total(chunks.map(({ count, chunk }) => times(amountOf(chunk), count)));
  const cpus =
    job.number("Resource_List.ncpus") ??
    job.number("total_execution_slots") ??
    job.number("Resource_List.procs") ??
    sum((chunk) => chunk.number("ncpus") ?? chunk.number("ppn") ?? 1);
  return {
    hosts,
    cpus,
    nodes: hosts.length || (job.number("Resource_List.nodect") ?? sum(() => 1)),
    gpus:
      (job.number("Resource_List.ngpus") ?? sum((chunk) => chunk.number("ngpus") ?? chunk.number("gpus"))) || undefined,
    memoryBytes:
      job.bytes("Resource_List.mem") ??
      sum((chunk) => chunk.bytes("mem")) ??
      times(job.bytes("Resource_List.pmem"), cpus),
  };
}

/** PBS Professional's `select=2:ncpus=4:mem=8gb`, or Torque's `nodes=2:ppn=4+gpu3:gpus=1`, where a host counts as one. */
function chunksOf(job: Fields): { count: number; chunk: Fields }[] {
  const written = job.text("Resource_List.select") ?? job.text("Resource_List.nodes");
  return (written?.split("+") ?? []).map((text) => {
    const parts = text.replace(/#.*/, "").split(":");
    return {
      count: Number(parts[0]) || 1,
      chunk: jsonFields(Object.fromEntries(parts.map((part) => part.split("=", 2))), /^$/),
    };
  });
}

function times(amount?: number, count?: number): number | undefined {
  return amount === undefined || count === undefined ? undefined : amount * count;
}
