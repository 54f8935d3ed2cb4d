import { limitsRequestSchema } from "@runcast/contract";
import { checked } from "@runcast/planning";
import { type AdviceOptions, type Ladder, ladders, retriesOf, sharedRequest } from "./advice.ts";
import observerSource from "./glue/nextflow.groovy" with { type: "text" };

export interface NextflowOptions extends AdviceOptions {
  live?: boolean;
  perTask?: boolean;
}

const HEADER = "// Written by `runcast config nextflow`, for `nextflow run -c`. Write it again rather than edit it.";

/** Nextflow's default fields, and those that tell what a task had asked for. */
const TRACE = `trace {
    enabled = true
    fields = 'task_id,hash,native_id,name,process,tag,status,exit,submit,start,complete,duration,realtime,container,cpus,memory,time,queue,hostname,%cpu,peak_rss,peak_vmem,rchar,wchar'
}`;

/** As `Attempts.KILLS` in the observer. */
const IS_KILL = "task.exitStatus in ((130..145) + [104, 175, Integer.MAX_VALUE])";

export async function nextflowConfig(tasks: string[], options: NextflowOptions): Promise<string> {
  if (options.perTask && tasks.length > 0) throw new Error("--per-task asks about every process, so name none");
  const limits = options.perTask ? [] : await ladders("nextflow", tasks, options);
  const process = `process {\n${limits.map(selector).join("\n")}\n}`;
  return [
    HEADER,
    TRACE,
    ...(limits.length > 0 ? [options.logOnly ? process.replace(/^/gm, "// ") : process] : []),
    ...(options.live || options.perTask ? [observer(options)] : []),
  ].join("\n\n");
}

function selector(ladder: Ladder): string {
  const byAttempt = (directive: string, amounts: number[], unit: string) => {
    const rungs = amounts.map((amount) => `'${amount}${unit}'`).join(", ");
    return amounts.length > 0 ? [`${directive} = { [${rungs}].take(task.attempt).last() }`] : [];
  };
  const retries = retriesOf(ladder);
  const settings = [
    `// From ${ladder.samples} runs.`,
    ...byAttempt("time", ladder.minutes, "m"),
    ...byAttempt("memory", ladder.megabytes, " MB"),
    `errorStrategy = { task.attempt <= ${retries} && ${IS_KILL} ? 'retry' : 'finish' }`,
    `maxRetries = ${retries}`,
  ];
  // A selector is a regular expression, and a leading ! negates it.
  const pattern = ladder.task.replace(/[^\p{L}\p{N}_:]/gu, "\\$&");
  return `    withName: ${groovyText(pattern)} {\n${settings.map((line) => `        ${line}\n`).join("")}    }`;
}

/** The source is compiled inside `try`, so that a Nextflow which it does not fit still runs the pipeline. */
function observer(options: NextflowOptions): string {
  const request = sharedRequest("nextflow", options);
  checked(limitsRequestSchema, { ...request, task: "any" });
  const settings = { asks: options.perTask, logsOnly: options.logOnly, request };
  return `runcast.observer = {
    def settings = ${groovyText(JSON.stringify(settings))}
    def source = '''\n${observerSource.replaceAll("\\", "\\\\")}'''
    try {
        new GroovyShell().evaluate(source).call(new groovy.json.JsonSlurperClassic().parseText(settings))
    } catch (Exception error) {
        System.err.println("WARN: Runcast: the run goes on without it, as this Nextflow refused its observer: \${error}")
    }
    true
}.call()`;
}

function groovyText(text: string): string {
  return `'${text.replace(/['\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}'`;
}
