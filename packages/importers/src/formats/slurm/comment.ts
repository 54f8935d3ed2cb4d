// A job's comment is the only text that Slurm carries from sbatch to squeue and sacct, and that its owner may change.
// One word of it is ours: `runcast`, or `runcast:ITEM,ITEM,...`, where an item is a flag or NAME=VALUE.
import { unescape } from "node:querystring";
import { type Advice, adviceSchema, type InputValue, type TaskSpec } from "@runcast/contract";
import type { Fields } from "../../values/fields.ts";
import { parseInput } from "../../values/inputs.ts";
import { known } from "../../values/records.ts";

const OUR_WORD = /(?<![\w-])runcast(?::(\S*))?(?!\S)/;
const NAME_FIELDS = ["task", "workflow", "run", "subject", "version"] as const;
/** The items that say what was decided, and those that say how to ask. Neither kind is an input. */
const DECISION_ITEM = /^(own|set|advice)\./;
const ASK_ITEM = /^ask\./;
/** Slurm refuses a longer comment. */
const MAX_COMMENT_BYTES = 1_024;

type Limits = NonNullable<TaskSpec["limits"]>;

export interface JobDecision {
  /** What the job would have asked for without Runcast. */
  own: Limits;
  /** The limits that Runcast has given it. */
  set: Limits;
  advice?: Advice;
}

export interface JobComment extends JobDecision {
  names: { [Field in (typeof NAME_FIELDS)[number]]?: string };
  inputs: Record<string, InputValue>;
  /** What its request for limits adds. It is not checked here. */
  ask: { engine?: InputValue; risk?: InputValue; goal?: InputValue; ceiling?: Limits };
  /** An engine reports this task itself. */
  isReported: boolean;
  isResizable: boolean;
}

/** Where Slurm does not keep a job's comment, the command that submitted the job may show it. */
export function commentOf(job: Fields): string {
  return job.text("Comment") ?? /\s--comment[= ]["']?([^\s"']+)/.exec(job.text("SubmitLine") ?? "")?.[1] ?? "";
}

/** What a job says of itself. The comment's other words are never kept, and a decision that is damaged is left out. */
export function readComment(comment: string): JobComment {
  const items = itemsOf(comment);
  const texts = new Map<string, string>();
  for (const item of items) {
    const [, name, value] = /^([^=]+)=(.+)$/.exec(item) ?? [];
    if (name && value) texts.set(unescape(name), unescape(value));
  }
  const valueOf = (name: string) => (texts.has(name) ? parseInput(texts.get(name)!) : undefined);
  const amountOf = (name: string) => {
    const value = valueOf(name);
    return typeof value === "number" && value > 0 && Number.isSafeInteger(Math.round(value)) ? value : undefined;
  };
  const limitsOf = (kind: string): Limits =>
    known({ seconds: amountOf(`${kind}.seconds`), memoryBytes: amountOf(`${kind}.memoryBytes`) }) ?? {};
  const advice = { ...limitsOf("advice"), reason: texts.get("advice.reason"), mode: texts.get("advice.mode") };
  const [engine, risk, goal] = ["ask.engine", "ask.risk", "ask.goal"].map(valueOf);
  const isInput = (name: string) =>
    !DECISION_ITEM.test(name) && !ASK_ITEM.test(name) && !NAME_FIELDS.some((field) => field === name);
  return {
    names: known(Object.fromEntries(NAME_FIELDS.map((field) => [field, texts.get(field)]))) ?? {},
    inputs: Object.fromEntries([...texts].filter(([name]) => isInput(name)).map(([name, v]) => [name, parseInput(v)])),
    ask: known({ engine, risk, goal, ceiling: known(limitsOf("ask.ceiling")) }) ?? {},
    isReported: items.includes("reported"),
    isResizable: items.includes("resize"),
    own: limitsOf("own"),
    set: limitsOf("set"),
    advice: advice.mode === undefined ? undefined : adviceSchema.safeParse(advice).data,
  };
}

/** A limit that Runcast has not set is the job's own, even if it is only the partition's default. */
export function ownLimitsOf({ own, set }: JobDecision, limits: Limits = {}): Limits {
  const ownOf = (resource: keyof Limits) => own[resource] ?? (set[resource] ? undefined : limits[resource]);
  return known({ seconds: ownOf("seconds"), memoryBytes: ownOf("memoryBytes") }) ?? {};
}

/** The comment with this decision in place of any earlier one, or `undefined` if Slurm has no room for it. */
export function withDecision(comment: string, { own, set, advice }: JobDecision): string | undefined {
  const kept = itemsOf(comment).filter((item) => !DECISION_ITEM.test(item));
  const written = (adviceToWrite?: Advice) => {
    const decided = Object.entries({ own, set, advice: adviceToWrite }).flatMap(([kind, values = {}]) =>
      Object.entries(values).flatMap(([name, value]) => (value ? `${kind}.${name}=${escaped(String(value))}` : [])),
    );
    const word = `runcast:${[...kept, ...decided].join(",")}`;
    return OUR_WORD.test(comment) ? comment.replace(OUR_WORD, () => word) : `${comment} ${word}`.trimStart();
  };
  const withoutReason = advice && { ...advice, reason: undefined };
  return [written(advice), written(withoutReason)].find((text) => Buffer.byteLength(text) <= MAX_COMMENT_BYTES);
}

function itemsOf(comment: string): string[] {
  return OUR_WORD.exec(comment)?.[1]?.split(",").filter(Boolean) ?? [];
}

/** Leaves nothing that a shell would split or expand. */
function escaped(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*~]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
}
