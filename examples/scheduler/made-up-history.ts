import type { TaskEventInput } from "@runcast/client";
import { seededRandom } from "@runcast/learners";

const SAMPLES = 60;
/** No machine is best at everything, so the placement matters. */
const MACHINES = [
  { type: "compute", cpuSpeed: 2, diskSpeed: 0.7 },
  { type: "storage", cpuSpeed: 0.9, diskSpeed: 3 },
  { type: "general", cpuSpeed: 1, diskSpeed: 1 },
  { type: "old", cpuSpeed: 0.4, diskSpeed: 0.5 },
];
/** Seconds and gigabytes of memory per gigabyte of input. */
const TASKS = [
  { task: "trim", cpu: 40, disk: 60, memory: 0.05 },
  { task: "align", cpu: 500, disk: 30, memory: 0.8 },
  { task: "sort", cpu: 30, disk: 200, memory: 1.5 },
  { task: "count", cpu: 90, disk: 20, memory: 0.2 },
];

/** Every sample through every task on every machine. The same each time. */
export function madeUpHistory(): TaskEventInput[] {
  const random = seededRandom(1);
  const noise = () => 1 + 0.15 * (random() - random());
  const samples = Array.from({ length: SAMPLES }, (_, index) => ({
    subject: `sample${index}`,
    gigabytes: 20 ** random(),
  }));
  return samples.flatMap(({ subject, gigabytes }) =>
    MACHINES.flatMap(({ type, cpuSpeed, diskSpeed }) =>
      TASKS.map(({ task, cpu, disk, memory }) => ({
        id: `${subject}/${type}/${task}`,
        workflow: "made-up",
        task,
        run: `${subject}/${type}`,
        subject,
        status: "succeeded" as const,
        machine: { type },
        inputs: { bytes: Math.round(gigabytes * 1e9) },
        durationSeconds: (20 + gigabytes * (cpu / cpuSpeed + disk / diskSpeed)) * noise(),
        usage: { peakMemoryBytes: Math.round((0.5 + gigabytes * memory) * 1e9 * noise()) },
      })),
    ),
  );
}
