import { basename } from "node:path";
import { type GuardedLimits, limitsRequestSchema } from "@runcast/contract";
import { type JobDecision, withDecision } from "@runcast/importers";
import { checked, slurmTime } from "@runcast/planning";
import { connect } from "../../connection.ts";
import { type AdviceOptions, sharedRequest } from "../advice.ts";
import { type Allowance, allowanceOf } from "./cluster.ts";
import { type Directives, layoutOf, readDirectives, requestOf, statedLimits } from "./script.ts";
import { bytesOf, MEBIBYTE, secondsOf } from "./units.ts";

const DEADLINE_MS = 2_000;
const NOTHING_ALLOWED = { seconds: 0, memoryBytes: 0 };
/** The shell splits what this command prints into words, and other text in a comment may mean something to the site. */
const REWRITABLE_COMMENT = /^(runcast(:[^\s*?[]*)?)?$/;

const say = (text: string) => console.error(`runcast: ${text}`);

/** Prints nothing if Runcast does not answer, so that the script's own directives stand. */
export async function showSbatchOptions(script: string, options: AdviceOptions): Promise<void> {
  const directives = readDirectives(script);
  const job = requestOf(directives, basename(script));
  const request = checked(limitsRequestSchema, { ...sharedRequest("slurm", options), ...job });
  let answer: GuardedLimits;
  try {
    answer = await connect(options).limits(request, { timeoutMs: DEADLINE_MS });
  } catch (error) {
    return say(`${(error as Error).message}; the job keeps its own limits`);
  }
  const mode = answer.mode === "on" && (options.logOnly || process.env.RUNCAST_LOG_ONLY) ? "log-only" : answer.mode;
  const own = job.limits;
  const allowance =
    own.seconds && own.memoryBytes
      ? NOTHING_ALLOWED
      : await allowanceOf({ ...directives, user: job.inputs.user }).catch(() => NOTHING_ALLOWED);
  const { lower, higher, set } = sbatchOptions(directives, mode === "off" ? {} : answer.advice, allowance);
  if (higher.length > 0) say(`suggests ${higher.join(" ")}`);
  if (lower.length === 0) say(`the job keeps its own limits. ${answer.advice.reason ?? answer.reason}`);
  else if (mode !== "on") say(`would set ${lower.join(" ")}`);

  const decision = { own, set: mode === "on" ? set : {}, advice: { ...answer.advice, mode } };
  const words = [...(mode === "on" ? lower : []), ...commentOption(directives, decision)];
  if (words.length > 0) console.log(words.join(" "));
}

/**
 * Memory takes the form that the script uses, since Slurm refuses two. `higher` has what is above the script's own
 * request or, where it makes none, above the allowance: that could leave the job pending for ever.
 */
export function sbatchOptions(
  directives: Directives,
  advice: { seconds?: number | null; memoryBytes?: number | null },
  allowance: Allowance,
) {
  const own = statedLimits(directives);
  const [lower, higher]: [string[], string[]] = [[], []];
  const set: JobDecision["set"] = {};
  const offer = (resource: keyof Allowance, amount: number, option: string) => {
    if (amount === own[resource] || advice[resource] === own[resource]) return;
    if (amount > (own[resource] ?? allowance[resource])) return void higher.push(option);
    lower.push(option);
    set[resource] = amount;
  };

  if (advice.seconds) {
    const minutes = Math.ceil(Math.max(advice.seconds, secondsOf(directives["time-min"]) ?? 0) / 60);
    offer("seconds", minutes * 60, `--time=${slurmTime(minutes)}`);
  }
  const [option, shares] = directives["mem-per-cpu"] ? ["mem-per-cpu", layoutOf(directives).cpusPerNode] : ["mem", 1];
  // `--mem=0` asks for the whole node.
  if (advice.memoryBytes && shares && !directives["mem-per-gpu"] && bytesOf(directives.mem) !== 0) {
    const mebibytes = Math.ceil(advice.memoryBytes / MEBIBYTE / shares);
    offer("memoryBytes", mebibytes * shares * MEBIBYTE, `--${option}=${mebibytes}M`);
  }
  return { lower, higher, set };
}

function commentOption({ comment = "" }: Directives, decision: JobDecision): string[] {
  const written = REWRITABLE_COMMENT.test(comment) ? withDecision(comment, decision) : undefined;
  if (!written) say("the script's comment is left as it is, so this decision will not be in the record");
  return written ? [`--comment=${written}`] : [];
}
