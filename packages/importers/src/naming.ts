import { nameSchema, parseWith, type TaskEventInput } from "@runcast/contract";
import { z } from "zod";
import { parseJson } from "./text/json.ts";

/** A regular expression that has to match the whole name. */
const patternSchema = z.string().transform((pattern, context) => {
  try {
    return new RegExp(`^(?:${new RegExp(pattern).source})$`, "s");
  } catch (error) {
    context.issues.push({ code: "custom", message: (error as Error).message, input: pattern });
    return z.NEVER;
  }
});

const namingRulesSchema = z.strictObject({
  workflow: nameSchema.optional(),
  run: nameSchema.optional(),
  ignore: z.array(patternSchema).default([]),
  rename: z.array(z.strictObject({ match: patternSchema, to: nameSchema })).default([]),
  machines: z
    .array(z.strictObject({ match: patternSchema, type: nameSchema, provider: nameSchema.optional() }))
    .default([]),
});

/** Shared by files and live feeds, so that one pipeline never goes by two names. */
export type NamingRules = z.output<typeof namingRulesSchema>;
export type NamingRulesInput = z.input<typeof namingRulesSchema>;

export function parseNamingRules(value: unknown): NamingRules {
  const parsed = parseWith(namingRulesSchema, value);
  if (!parsed.ok) throw new Error(`naming rules: ${parsed.reason}`);
  return parsed.value;
}

/** Checks rules that are written as JSON, and gives them as they are written. */
export function checkNamingRules(text: string): NamingRulesInput {
  const json = parseJson(text.trimStart());
  if (!json.ok) throw new Error(`naming rules: ${json.reason}`);
  parseNamingRules(json.value);
  return json.value as NamingRulesInput;
}

type Named = Pick<TaskEventInput, "workflow" | "task" | "run" | "machine" | "wholeRun" | "graph">;

/** The task under the user's names, or `undefined` if a rule ignores it. Its id stays as it is. */
export function applyNaming<T extends Named>(original: T, rules: NamingRules): T | undefined {
  const { machine, graph } = original;
  const task = nameOf(original.task, rules);
  if (task === undefined) return undefined;
  const changes: Partial<Named> = {};
  if (task !== original.task) changes.task = task;
  if (rules.workflow) changes.workflow = rules.workflow;
  if (rules.run) changes.run = rules.run;
  // A run that the user names holds more than this DAG or application.
  if (rules.run && original.wholeRun) changes.wholeRun = undefined;
  if (graph) {
    changes.graph = graph.flatMap((node) => {
      const name = nameOf(node.task, rules);
      return name === undefined ? [] : { task: name, after: node.after.flatMap((other) => nameOf(other, rules) ?? []) };
    });
  }
  const host = machine?.host;
  const mapped = host && rules.machines.find(({ match }) => match.test(host));
  if (mapped) changes.machine = { ...machine, type: mapped.type, provider: mapped.provider ?? machine.provider };
  return Object.keys(changes).length > 0 ? { ...original, ...changes } : original;
}

function nameOf(task: string, { ignore, rename }: NamingRules): string | undefined {
  if (ignore.some((pattern) => pattern.test(task))) return undefined;
  const rule = rename.find(({ match }) => match.test(task));
  return rule ? task.replace(rule.match, rule.to) : task;
}
