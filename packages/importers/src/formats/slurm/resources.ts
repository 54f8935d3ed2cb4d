import type { Fields } from "../../values/fields.ts";
import { MEBIBYTE, parseSize } from "../../values/units.ts";

/** Slurm abbreviates large counts, as in `2K`. */
export function count(row: Fields, name: string): number | undefined {
  return row.bytes(name) || undefined;
}

/** One amount in a list of trackable resources, such as `cpu=4,mem=8G`. A bare amount is multiplied by `unit`. */
export function tres(row: Fields, column: string, resource: string, unit = 1): number | undefined {
  const entries = row.text(column)?.split(",") ?? [];
  const amount = entries.find((entry) => entry.startsWith(`${resource}=`))?.slice(resource.length + 1, 100);
  if (amount === undefined) return undefined;
  return (/^[\d.]+$/.test(amount) ? Number(amount) * unit : parseSize(amount, "point", 1024)) || undefined;
}

export function allocatedCpus(row: Fields): number | undefined {
  return count(row, "AllocCPUS") ?? count(row, "NCPUS") ?? tres(row, "AllocTRES", "cpu") ?? count(row, "ReqCPUS");
}

/** The nodes that a job or step ran on. `ReqNodes` is only the least that it asked for, so it comes last. */
export function allocatedNodes(row: Fields): number | undefined {
  return (
    count(row, "NNodes") ??
    count(row, "AllocNodes") ??
    tres(row, "AllocTRES", "node") ??
    hostsIn(row.text("NodeList")) ??
    count(row, "ReqNodes") ??
    (allocatedCpus(row) === 1 ? 1 : undefined)
  );
}

/** Counts the hosts of a list such as `gpu3,n[01-04,09]`. Fixed-width output may have cut it short with a `+`. */
function hostsIn(list: string | undefined): number | undefined {
  if (list === undefined || list.endsWith("+")) return undefined;
  const sizeOf = (range: string) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return last - first + 1;
  };
  let [hosts, hostsOfName] = [0, 1];
  for (const [, ranges] of list.matchAll(/\[([^[\]]*)\]|,/g)) {
    if (ranges === undefined) [hosts, hostsOfName] = [hosts + hostsOfName, 1];
    else hostsOfName *= ranges.split(",").reduce((sum, range) => sum + sizeOf(range), 0);
  }
  return hosts + hostsOfName > 0 ? hosts + hostsOfName : undefined;
}

/**
 * The memory requested per node, as `--mem` is. Before Slurm 21.08 `ReqMem` ends in `c` for each CPU or `n` for each
 * node. Since then it is bare, and the total over the nodes that the job asked for.
 */
export function requestedMemoryBytes(job: Fields): number | undefined {
  const nodes = allocatedNodes(job) ?? Number.NaN;
  const [, amount, unit, scope] = /^([\d.,]{1,20})([KMGTP]?)([cn])$/i.exec(job.text("ReqMem") ?? "") ?? [];
  if (amount) {
    const bytes = parseSize(amount + (unit || "M"), "point", 1024) ?? 0;
    return (
      bytes * (scope?.toLowerCase() === "c" ? Math.ceil((allocatedCpus(job) ?? Number.NaN) / nodes) : 1) || undefined
    );
  }
  const requested = job.bytes("ReqMem", MEBIBYTE) || tres(job, "ReqTRES", "mem", MEBIBYTE);
  const allocated = tres(job, "AllocTRES", "mem", MEBIBYTE);
  // With `--mem` and no `--nodes`, the request is for one node, however many the job then gets.
  const totalBytes = nodes > 1 ? (allocated ?? requested) : (requested ?? allocated);
  return Math.round((totalBytes ?? 0) / nodes) || undefined;
}
