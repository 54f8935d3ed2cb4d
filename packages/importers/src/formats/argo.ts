import { gunzipSync } from "node:zlib";
import { LIMITS, type TaskEventInput } from "@runcast/contract";
import { z } from "zod";
import { isObject, parseJson } from "../text/json.ts";
import { FILE_LIMITS } from "../text/limits.ts";
import { ValueError } from "../values/errors.ts";
import { isoTimeMs, lenient, nameText, optionalText } from "../values/lenient.ts";
import { known, numbersAndFlags } from "../values/records.ts";
import { timeline } from "../values/timeline.ts";
import { quantity, requestOf, type Template, templateSchema } from "./argo-requests.ts";
import { documentReader, parseDocument } from "./documents.ts";
import type { Ending, JsonFormat } from "./format.ts";
import { nearestAncestors } from "./graph.ts";
import { reasonOf } from "./kills.ts";

const parameters = lenient(z.object({ parameters: z.array(z.object({ name: z.string(), value: quantity })) }));
const spec = lenient(
  z.object({
    arguments: parameters,
    podSpecPatch: optionalText,
    templateDefaults: lenient(templateSchema),
    templates: lenient(z.array(templateSchema)),
    workflowTemplateRef: lenient(z.object({ name: nameText })),
  }),
);

const nodesSchema = z.record(
  z.string(),
  z.object({
    type: optionalText,
    phase: optionalText,
    message: optionalText,
    displayName: optionalText,
    templateName: optionalText,
    templateRef: lenient(z.object({ name: nameText, template: nameText })),
    hostNodeName: lenient(nameText),
    startedAt: lenient(isoTimeMs),
    finishedAt: lenient(isoTimeMs),
    children: lenient(z.array(z.string())),
    memoizationStatus: lenient(z.object({ hit: z.boolean() })),
    inputs: parameters,
    outputs: lenient(z.object({ exitCode: quantity })),
  }),
);

const workflowSchema = z.object({
  metadata: z.object({
    name: nameText,
    generateName: optionalText,
    labels: lenient(z.record(z.string(), z.string())),
  }),
  spec,
  status: z.object({
    finishedAt: optionalText,
    nodes: nodesSchema.nullish(),
    compressedNodes: optionalText,
    storedTemplates: lenient(z.record(z.string(), templateSchema)),
    storedWorkflowTemplateSpec: spec,
  }),
});

type Workflow = z.output<typeof workflowSchema>;
type Node = z.output<typeof nodesSchema>[string];

/** What `argo get -o json` and `kubectl get workflows -o json` print. */
export const argo: JsonFormat = {
  name: "argo",
  recognises: ({ apiVersion, metadata, status }) =>
    isObject(metadata) &&
    ((typeof apiVersion === "string" && apiVersion.startsWith("argoproj.io")) ||
      (isObject(status) && ("nodes" in status || "compressedNodes" in status || "phase" in status))),
  createReader: () => documentReader(readWorkflow),
};

function readWorkflow(document: unknown): (() => TaskEventInput)[] {
  const workflow = parseDocument(workflowSchema, document);
  const nodes = new Map(Object.entries(nodesOf(workflow)));
  // Groups, retries and skipped steps stand between pods.
  const podsAbove = nearestAncestors(
    Array.from(nodes, ([id, { children = [] }]) => [id, children]),
    (id) => hasRun(nodes.get(id)),
  );
  // `argo retry` runs a node again under its id.
  const idOf = (id: string) => `${id}@${(nodes.get(id)?.startedAt ?? 0) / 1000}`;
  const parentsOf = (id: string) => podsAbove(id).slice(0, LIMITS.parentsPerEvent).map(idOf);

  return [...nodes]
    .filter(([, node]) => node.type === "Pod")
    .sort(([, a], [, b]) => (a.startedAt ?? 0) - (b.startedAt ?? 0))
    .map(
      ([id, node]) =>
        () =>
          podEvent(idOf(id), node, parentsOf(id), workflow),
    );
}

function hasRun(node?: Node): boolean {
  return node?.type === "Pod" && !node.memoizationStatus?.hit && endingOf(node) !== undefined;
}

/** Argo packs the nodes of a large workflow, and moves those of a very large one to its database. */
function nodesOf({ status: { nodes, compressedNodes } }: Workflow): Record<string, Node> {
  if (nodes) return nodes;
  if (!compressedNodes) throw new ValueError("a workflow without its nodes; `argo get NAME -o json` has them");
  let text: string;
  try {
    text = gunzipSync(Buffer.from(compressedNodes, "base64"), {
      maxOutputLength: FILE_LIMITS.documentCharacters,
    }).toString();
  } catch {
    throw new ValueError("compressedNodes: damaged, or too large");
  }
  const json = parseJson(text);
  return parseDocument(nodesSchema, json.ok && json.value);
}

function podEvent(id: string, node: Node, parents: string[], workflow: Workflow): TaskEventInput {
  if (node.memoizationStatus?.hit) throw new ValueError("a memoized result");
  const template = templateOf(node, workflow);
  if (template?.daemon) throw new ValueError("a daemon, which runs for as long as others need it");
  const { image, seconds, memoryBytes, cpus } = podRequest(node, template, workflow);
  const ending = endingOf(node, seconds);
  if (!ending || node.startedAt === undefined) throw new ValueError("not started");
  const hasEnded = ending.status !== "running" && ending.status !== "queued";
  if (!hasEnded && workflow.status.finishedAt) throw new ValueError("its workflow ended without it");
  // A step of a loop is shown as `align(3:liver)`. A longer item is a whole set of parameters, which may be private.
  const [, index, item] = /\((\d+):(?:([\w.-]{1,64})\))?/.exec(node.displayName ?? "") ?? [];
  const values = (node.inputs?.parameters ?? []).map(({ name, value = "" }) => {
    const json = parseJson(value.slice(0, 100));
    return [name, json.ok ? json.value : undefined] as const;
  });
  return {
    id,
    workflow: workflowNameOf(workflow),
    // A template that is written inline has no name but that of its step.
    task: node.templateName ?? node.templateRef?.template ?? node.displayName?.split("(", 1)[0] ?? "",
    run: workflow.metadata.name,
    subject: item ?? index,
    parents: parents.length > 0 ? parents : undefined,
    ...ending,
    version: image,
    limits: known({ seconds, memoryBytes }),
    machine: known({ host: node.hostNodeName }),
    inputs: known({ cpus, ...numbersAndFlags(Object.fromEntries(values)) }),
    ...timeline(
      ending.status === "queued"
        ? { submittedMs: node.startedAt }
        : { startedMs: node.startedAt, finishedMs: hasEnded ? node.finishedAt : undefined },
    ),
  };
}

function podRequest(node: Node, template: Template | undefined, workflow: Workflow) {
  const { spec: own, status } = workflow;
  const merged = { ...status.storedWorkflowTemplateSpec, ...own };
  const named = (prefix: string, list: z.output<typeof parameters>) =>
    (list?.parameters ?? []).map(({ name, value }) => [`${prefix}.parameters.${name}`, value] as const);
  const values = new Map([
    ...named("workflow", status.storedWorkflowTemplateSpec?.arguments),
    ...named("workflow", own?.arguments),
    ...named("inputs", node.inputs),
  ]);
  return requestOf([{ podSpecPatch: merged.podSpecPatch }, merged.templateDefaults, template], values);
}

const NEVER_STARTED =
  /Unschedulable|ImagePull|InvalidImageName|CreateContainer|Pod was rejected|^OutOf(cpu|memory|pods)/;

/** A node starts when its pod is created, so one that never got a host or an image has only waited. */
function endingOf(node: Node, limitSeconds?: number): Ending | undefined {
  const { phase, message = "", startedAt = 0, finishedAt = 0 } = node;
  if (phase === "Succeeded") return { status: "succeeded" };
  if (phase === "Running") return { status: "running" };
  if (phase === "Pending") return { status: "queued" };
  if (phase !== "Failed" && phase !== "Error") return undefined;
  const exit = /exit code (\d+)/.exec(message)?.[1] ?? node.outputs?.exitCode;
  const wasOnNode = node.hostNodeName ?? exit ?? /OOMKilled|\bnode\b/.exec(message);
  if (!wasOnNode || NEVER_STARTED.test(message)) return undefined;
  const seconds = (finishedAt - startedAt) / 1000;
  const endReason = reasonOf({ exit: Number(exit), message, seconds, limitSeconds });
  // The whole workflow's deadline ends a pod with the same words as its own.
  const wasStopped =
    /with strategy|workflow shutdown/i.test(message) || (endReason === "timeout" && seconds < (limitSeconds ?? 0));
  return wasStopped ? { status: "cancelled" } : { status: "failed", endReason };
}

/** A workflow's own name differs in each run. What it was made from does not. */
function workflowNameOf({ metadata: { labels, generateName }, spec }: Workflow): string | undefined {
  const sources = ["workflow-template", "cluster-workflow-template", "cron-workflow"];
  const labelled = sources.map((source) => labels?.[`workflows.argoproj.io/${source}`]);
  return [spec?.workflowTemplateRef?.name, ...labelled, generateName?.replace(/-$/, "")].find(Boolean);
}

function templateOf({ templateName, templateRef }: Node, { spec, status }: Workflow) {
  const stored = Object.entries(status.storedTemplates ?? {});
  if (templateRef) return stored.find(([key]) => key.endsWith(`/${templateRef.name}/${templateRef.template}`))?.[1];
  const templates = spec?.templates ?? status.storedWorkflowTemplateSpec?.templates ?? [];
  return [...templates, ...stored.map(([, template]) => template)].find(({ name }) => name && name === templateName);
}
