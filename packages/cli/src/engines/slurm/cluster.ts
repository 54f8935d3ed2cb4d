// What the cluster's configuration says: its name, its default partition, and the most that a job may ask for.
import { slurmOutput } from "./commands.ts";
import { bytesOf, secondsOf } from "./units.ts";

/** A job is submitted or resized in the meantime, so a slow answer is as good as none. */
const TIMEOUT_MS = 2_000;
const ACCOUNTING_LIMITS = "format=MaxWall,MaxTRES,MaxTRESPerNode";

export interface Placement {
  user: string;
  /** One name, or several with commas. Without it, the default partition. */
  partition?: string;
  /** Without it, any QOS may turn out to be the job's. */
  qos?: string;
}

export interface Allowance {
  seconds: number;
  memoryBytes: number;
}

export async function clusterName(): Promise<string | undefined> {
  return /^ClusterName\s*=\s*(\S+)/m.exec(await slurmOutput("scontrol", ["show", "config"]))?.[1];
}

export async function defaultPartition(): Promise<string | undefined> {
  return (await partitionsOf(undefined))[0]?.PartitionName;
}

/**
 * What a job can surely ask for: the least of all the limits that may apply to it. Slurm accepts a request past most
 * of them, and then leaves the job pending for ever.
 */
export async function allowanceOf({ user, partition, qos }: Placement): Promise<Allowance> {
  const partitions = await partitionsOf(partition);
  const names = partitions.map(({ PartitionName }) => PartitionName).join(",");
  const qoses = qos && [qos, ...partitions.flatMap(({ QoS = "N/A" }) => (QoS === "N/A" ? [] : QoS))];
  const [nodeSizes, ...reports] = await Promise.all([
    slurmOutput("sinfo", ["--noheader", "--exact", "--format=%m", `--partition=${names}`], TIMEOUT_MS),
    accounting("qos", ...(qoses ? [`name=${qoses.join(",")}`] : [])),
    accounting("assoc", `user=${user}`),
  ]);
  const limits = reports.join("\n");
  const largestNodeBytes = Math.max(...nodeSizes.split("\n").map((size) => bytesOf(size.trim()) ?? 0));
  const times = [...partitions.map(({ MaxTime }) => MaxTime), ...(limits.match(/^[\d:-]+/gm) ?? [])];
  const sizes = [
    ...partitions.map(({ MaxMemPerNode }) => MaxMemPerNode),
    ...(limits.match(/(?<=\bmem=)[\w.]+/g) ?? []),
  ];
  return {
    seconds: Math.min(...times.map((time) => secondsOf(time) ?? Infinity)),
    memoryBytes: Math.min(largestNodeBytes, ...sizes.map((size) => bytesOf(size) || Infinity)),
  };
}

function accounting(...query: string[]): Promise<string> {
  return slurmOutput("sacctmgr", ["--noheader", "--parsable2", "show", ...query, ACCOUNTING_LIMITS], TIMEOUT_MS);
}

export async function partitionsOf(names: string | undefined): Promise<Partial<Record<string, string>>[]> {
  const lines = await slurmOutput("scontrol", ["--all", "--oneliner", "show", "partition"], TIMEOUT_MS);
  return lines
    .split("\n")
    .map((line) => Object.fromEntries(Array.from(line.matchAll(/(\w+)=(\S*)/g), ([, name, value]) => [name!, value])))
    .filter(({ PartitionName = "", Default }) => names?.split(",").includes(PartitionName) ?? Default === "YES");
}
