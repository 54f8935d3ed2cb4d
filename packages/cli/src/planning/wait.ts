import type { RuncastClient } from "@runcast/client";
import type { PredictionRequestInput, Quantiles, QueueList, Wait } from "@runcast/contract";
import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { partitionsOf } from "../engines/slurm/cluster.ts";
import { jobRequest, scriptRequest } from "../engines/slurm/requests.ts";
import { secondsOf } from "../engines/slurm/units.ts";
import type { NamingOptions } from "../naming-options.ts";
import { percent, printable, textTable } from "../terminal.ts";
import { counted, figure, whole } from "../wording.ts";
import { durationText, show, timeText } from "./output.ts";

export interface WaitOptions extends ConnectionOptions, NamingOptions {
  partition?: string;
  json?: boolean;
}

/** One partition in a comparison. */
interface Choice {
  partition: string;
  wait?: Wait;
  run?: Quantiles;
  /** The sum of the two medians. */
  resultSeconds?: number;
  /** Why the job would never start there. */
  refusal?: string;
}

const JOB_NUMBER = /^\d+([_+]\d+)?$/;

export async function showWait(job: string | undefined, options: WaitOptions): Promise<void> {
  const client = connect(options);
  if (job === undefined) {
    if (options.partition !== undefined) throw new Error("--partition needs a job's number or a script");
    return show(await client.queues(), options, queueLines);
  }
  const names = [...new Set(options.partition?.split(",").map((name) => name.trim()))];
  const request = JOB_NUMBER.test(job) ? await jobRequest(job, options) : await scriptRequest(job, names[0]);
  const first = names[0] ?? request.queue?.partition;
  if (first === undefined) throw new Error("Slurm has no default partition; name one with --partition");
  const choices = await Promise.all([first, ...names.slice(1)].map((name) => choiceOf(request, name, client)));
  if (choices.length > 1) {
    const partitions = choices.sort((a, b) => rankOf(a) - rankOf(b) || 0);
    const warnings = [...new Set(choices.flatMap(({ wait }) => wait?.warnings ?? []))];
    return show({ partitions, warnings }, options, () => comparisonLines(partitions));
  }
  const { wait, run, refusal, partition } = choices[0]!;
  if (!wait) throw new Error(`it would never start in ${partition}, which ${refusal}`);
  show(wait, options, () => waitLines(wait, run));
}

async function choiceOf(own: PredictionRequestInput, partition: string, client: RuncastClient): Promise<Choice> {
  const [known] = await partitionsOf(partition);
  if (!known) throw new Error(`Slurm has no partition "${partition}"`);
  const maxSeconds = secondsOf(known.MaxTime) ?? Infinity;
  const isQueuedThere = own.queue?.jobId !== undefined && own.queue.partition === partition;
  // A QOS can lift a partition's limit, and Slurm has let a queued job in already.
  if (!isQueuedThere && (own.limits?.seconds ?? 0) > maxSeconds)
    return { partition, refusal: `allows at most ${durationText(maxSeconds)}` };

  const queue = { cluster: own.queue?.cluster, partition };
  const request = isQueuedThere ? own : { ...own, id: undefined, queue, inputs: { ...own.inputs, partition } };
  const [wait, { quantiles: run }] = await Promise.all([client.wait(request), client.predict(request)]);
  return { partition, wait, run, resultSeconds: wait.quantiles && run && wait.quantiles.p50 + run.p50 };
}

/** Where the task's duration is unknown, the waits decide. */
const rankOf = ({ resultSeconds, wait }: Choice) => resultSeconds ?? wait?.waitSeconds ?? Infinity;

const spanText = (seconds: number | undefined) => (seconds === undefined ? "-" : durationText(seconds));

function waitLines({ quantiles, basis, at, queue, jobsAhead = 0 }: Wait, run: Quantiles | undefined): string[] {
  const partition = printable(queue!.partition);
  if (!quantiles)
    throw new Error(`no job is known to have started in ${partition}; is \`runcast sync slurm\` running?`);
  if (basis === "started") return ["It has started."];
  const after = (seconds: number) =>
    `${durationText(seconds)}, at ${timeText(new Date(Date.parse(at) + 1000 * seconds).toISOString())}`;
  return [
    `Starts in           ${after(quantiles.p50)}`,
    `Very likely within  ${after(quantiles.p95)}`,
    ...(run ? [`Result in           ${after(quantiles.p50 + run.p50)}`] : []),
    `Behind ${counted(jobsAhead, "job")} in ${partition}${basis === "history" ? "; a rough guess from the latest waits" : ""}`,
  ];
}

function comparisonLines(choices: Choice[]): string[] {
  const rows = choices.map(({ partition, wait, run, resultSeconds }) => [
    partition,
    ...[wait?.quantiles?.p50, wait?.quantiles?.p95, run?.p50, resultSeconds].map(spanText),
  ]);
  const notes = choices.flatMap(({ partition, wait, refusal }) =>
    wait?.quantiles ? [] : printable(`${partition} ${refusal ?? "has had no job that Runcast knows of"}`),
  );
  const headings = ["partition", "starts in", "very likely within", "runs for", "result in"];
  return [textTable(headings, rows, { textColumns: 1 }), ...notes];
}

function queueLines({ queues }: QueueList): string[] {
  if (queues.length === 0) return ["No event has had a submittedAt yet."];
  const rows = queues.map(({ cluster, partition, waiting, running, quantiles, score }) => [
    cluster,
    partition,
    ...[waiting, running].map(whole),
    ...[quantiles?.p50, quantiles?.p95].map(spanText),
    score ? `${figure(score.errorFactor)}x` : "-",
    percent(score?.startedByP95),
  ]);
  const headings = ["cluster", "partition", "waiting", "running", "typical wait", "p95", "off by", "started by p95"];
  return [textTable(headings, rows, { textColumns: 2 })];
}
