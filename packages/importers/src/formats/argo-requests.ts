import { parse as parseYaml } from "yaml";
import { z } from "zod";
import { lenient, nameText, optionalText } from "../values/lenient.ts";

export const quantity = lenient(z.union([z.string(), z.number().transform(String)]));
const amounts = lenient(z.object({ cpu: quantity, memory: quantity }));
const container = z.object({
  name: optionalText,
  image: lenient(nameText),
  resources: lenient(z.object({ limits: amounts, requests: amounts })),
});
const patchSchema = z.object({ activeDeadlineSeconds: quantity, containers: lenient(z.array(container)) });

export const templateSchema = z.object({
  name: optionalText,
  daemon: lenient(z.boolean()),
  activeDeadlineSeconds: quantity,
  podSpecPatch: optionalText,
  container: lenient(container),
  script: lenient(container),
});

export type Template = z.output<typeof templateSchema>;

const MAX_PATCH_CHARACTERS = 20_000;

/** What a pod asked for. Later layers win, and a template's patch wins over its container. */
export function requestOf(layers: (Template | undefined)[], parameters: Map<string, string | undefined>) {
  const filled = (text?: string) =>
    text?.replace(/\{\{ ?([\w.-]+) ?\}\}/g, (whole, name: string) => parameters.get(name) ?? whole);
  const patches = layers.flatMap((layer) => (layer?.podSpecPatch ? [patchIn(filled(layer.podSpecPatch))] : []));
  const containers = [
    ...layers.map((layer) => layer?.container ?? layer?.script),
    ...patches.map((patch) => patch?.containers?.find(({ name }) => name === "main")),
  ];
  const amount = (kind: "limits" | "requests", resource: "cpu" | "memory") =>
    containers.map((each) => each?.resources?.[kind]?.[resource]).findLast(Boolean);
  // A patch that cannot be read may have replaced anything.
  const known = (text?: string) => (patches.includes(undefined) ? undefined : amountOf(filled(text)));
  return {
    image: containers.map((each) => each?.image).findLast(Boolean),
    seconds: known([...layers, ...patches].map((layer) => layer?.activeDeadlineSeconds).findLast(Boolean)),
    memoryBytes: known(amount("limits", "memory") ?? amount("requests", "memory")),
    cpus: known(amount("requests", "cpu") ?? amount("limits", "cpu")),
  };
}

/** JSON or YAML. */
function patchIn(text = ""): z.output<typeof patchSchema> | undefined {
  if (text.length > MAX_PATCH_CHARACTERS || /:\s*\{\{/.test(text)) return undefined;
  try {
    return patchSchema.parse(parseYaml(text, { logLevel: "error" }));
  } catch {
    return undefined;
  }
}

/** A Kubernetes quantity, in which `500m` is a half, `1G` is 10^9 and `1Gi` is 2^30. An unfilled `{{...}}` is unknown. */
function amountOf(text = ""): number | undefined {
  const [, amount, prefix = "", binary] = /^(\d{1,20}(?:\.\d{1,20})?(?:e\d\d?)?)(?:([mkKMGTP])(i)?)?$/.exec(text) ?? [];
  if (!amount) return undefined;
  if (prefix === "m") return Number(amount) / 1000;
  return Number(amount) * (binary ? 1024 : 1000) ** (prefix ? "KMGTP".indexOf(prefix.toUpperCase()) + 1 : 0);
}
