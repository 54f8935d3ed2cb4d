import type { TaskEvent } from "@runcast/contract";

/** `CLUSTER/JOB@SUBMIT`. The exception is a Nextflow task's id, whose hash may be all digits. */
const SACCT_ID = /^(?![0-9a-f]{2}\/\d{6}@0$)[^/]+\/\d[^/@]*@(0|\d{9,10})$/;
const SACCT_INPUTS = new Set(["user", "account", "partition", "qos", "cpus", "nodes", "gpus"]);

/**
 * Release 0.1 took a Slurm job's largest task for its peak memory, and its total request for that of a node. Both are
 * right only for a job with one CPU, and advice that rests on the others would kill jobs. Release 0.2 kept them stored.
 * This is only for events that those releases stored: a new event may have the same form by chance.
 */
export function withoutMisreadMemory(event: TaskEvent): TaskEvent {
  const { id, inputs = {}, memoryScope, limits, usage } = event;
  const isFromSacct = SACCT_ID.test(id) && Object.keys(inputs).every((name) => SACCT_INPUTS.has(name));
  if (!isFromSacct || memoryScope !== undefined || inputs.cpus === 1) return event;
  return {
    ...event,
    limits: limits && { ...limits, memoryBytes: undefined },
    usage: usage && { ...usage, peakMemoryBytes: undefined },
  };
}
