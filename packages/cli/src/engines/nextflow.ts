import { resolve } from "node:path";
import { limitsRequestSchema } from "@runcast/contract";
import { parseNamingRules } from "@runcast/importers";
import { checked } from "@runcast/planning";
import { type AdviceOptions, adviceByName, sharedRequest } from "./advice.ts";
import advisedConfig from "./glue/nextflow/advised-config.groovy" with { type: "text" };
import adviser from "./glue/nextflow/adviser.groovy" with { type: "text" };
import attempts from "./glue/nextflow/attempts.groovy" with { type: "text" };
import client from "./glue/nextflow/client.groovy" with { type: "text" };
import failures from "./glue/nextflow/failures.groovy" with { type: "text" };
import inputSizes from "./glue/nextflow/input-sizes.groovy" with { type: "text" };
import install from "./glue/nextflow/install.groovy" with { type: "text" };
import limits from "./glue/nextflow/limits.groovy" with { type: "text" };
import log from "./glue/nextflow/log.groovy" with { type: "text" };
import observer from "./glue/nextflow/observer.groovy" with { type: "text" };
import outbox from "./glue/nextflow/outbox.groovy" with { type: "text" };
import slurm from "./glue/nextflow/slurm.groovy" with { type: "text" };

export interface NextflowOptions extends AdviceOptions {
  static?: boolean;
  live?: boolean;
}

/** One Groovy script. Its value is the closure that `install.groovy` returns, so that file comes last. */
const SOURCE = [
  log,
  limits,
  client,
  outbox,
  inputSizes,
  failures,
  slurm,
  attempts,
  advisedConfig,
  adviser,
  observer,
  install,
].join("\n");

/**
 * The config sets no option, since newer Nextflows warn of those that they do not know. It includes an empty file, and
 * installs the glue while it works out that file's name. A Nextflow that the glue does not fit still runs the pipeline.
 */
export async function nextflowConfig(processes: string[], options: NextflowOptions): Promise<string> {
  const isStatic = options.static || options.live || options.history !== undefined;
  const request = sharedRequest("nextflow", options);
  checked(limitsRequestSchema, { ...request, task: "any" });
  parseNamingRules({ ignore: options.ignore });
  const settings = {
    request,
    only: processes,
    ignore: options.ignore ?? [],
    logsOnly: options.logOnly,
    reports: !isStatic || options.live,
    dataFolder: options.data && resolve(options.data),
  };
  return `// Written by \`runcast config nextflow\`, for \`nextflow run -c\`. Write it again rather than edit it.
includeConfig({
    def settings = ${groovyText(JSON.stringify(settings))}
    def limits = ${isStatic ? await limitsByProcess(processes, options) : "null"}
    def source = '''\n${SOURCE.replaceAll("\\", "\\\\")}'''
    // Nextflow reads its config more than once, and for commands that run nothing.
    try {
        if (Class.forName('nextflow.plugin.Plugins').getManager() && !System.setProperty('runcast.glue', 'installed')) {
            new GroovyShell().evaluate(source).call(settings, limits)
        }
    } catch (Throwable error) {
        System.err.println("WARN: Runcast: the run goes on without it, as it does not fit this Nextflow: \${error}")
    }
    '/dev/null'
}.call())`;
}

/** A line of JSON for each process, as Java has no room for all of them in one string. */
async function limitsByProcess(processes: string[], options: AdviceOptions): Promise<string> {
  const lines = [...(await adviceByName("nextflow", processes, options))]
    .filter(([, { advice }]) => advice.seconds || advice.memoryBytes)
    .map(([process, { advice, retries }]) => `        ${groovyText(JSON.stringify({ process, advice, retries }))},\n`);
  return `[\n${lines.join("")}    ]`;
}

function groovyText(text: string): string {
  return `'${text.replace(/['\\]/g, "\\$&")}'`;
}
