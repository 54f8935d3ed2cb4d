import type { InputValue } from "@runcast/contract";
import { parseDuration, parseNumber, parseSize } from "@runcast/importers/values";
import { bytes, count, duration } from "../../format.ts";
import type { Example } from "../../views.ts";

interface Kind {
  /** Undefined where the text is not one of this kind. */
  read: (text: string) => InputValue | string[] | undefined;
  expected?: string;
  /** Shows how a number was understood. */
  echo?: (value: number) => string;
}

const number = (text: string) => parseNumber(text, "point");
const size = (text: string) => number(text) ?? parseSize(text, "point", 1000);

export const KINDS = {
  text: { read: (text) => text },
  lines: { read: (text) => text.split(/\s*\n\s*/) },
  number: { read: number, expected: "a number" },
  /** An input such as `batch_size` or `file_size`, which may or may not be in bytes. */
  amount: { read: size, expected: "a number", echo: count },
  /** An input that only the address has. */
  unknown: { read: (text) => size(text) ?? text },
  size: {
    read: size,
    expected: "a size, such as 2 GB",
    echo: bytes,
  },
  duration: {
    // With no unit for it, 1:30 could be hours or minutes.
    read: (text) => number(text) ?? (/^\d+:\d+$/.test(text) ? undefined : parseDuration(text, "point")),
    expected: "a time, such as 90 s or 2 h",
    echo: duration,
  },
  boolean: {
    read: (text) => (/^(true|false)$/i.test(text) ? /^true$/i.test(text) : undefined),
    expected: "true or false",
  },
} satisfies Record<string, Kind>;

export interface Field {
  label: string;
  /** Its path in the request, such as `limits.seconds`. The address and the API's messages call it that. */
  name: string;
  kind: Kind;
  initial?: InputValue;
  suggestions?: string[];
}

/** Everything that a scheduler can send, by the legend that it stands under. */
export function fieldsOf(
  { inputs = {}, machine, limits, run, subject, version, parents, subjects }: Example,
  namesInAddress: string[],
): [string, Field[]][] {
  const { text, lines, size } = KINDS;
  const added = namesInAddress.flatMap((name) => /^inputs\.(.+)$/s.exec(name)?.[1] ?? []);
  const examples = new Map(Object.entries(inputs));
  const groups: [string, Field[]][] = [
    [
      "Inputs",
      [...new Set([...examples.keys(), ...added])].map((label) => {
        const initial = examples.get(label);
        return { label, name: `inputs.${label}`, kind: kindOfInput(label, initial), initial };
      }),
    ],
    [
      "Task",
      [
        { label: "Workflow run", name: "run", kind: text, initial: run },
        { label: "Subject", name: "subject", kind: text, initial: subject, suggestions: subjects },
        { label: "Upstream ids, one a line", name: "parents", kind: lines, initial: parents?.join("\n") },
        { label: "Version", name: "version", kind: text, initial: version },
        { label: "Time already run", name: "elapsedSeconds", kind: KINDS.duration },
        { label: "Time limit", name: "limits.seconds", kind: KINDS.duration, initial: limits?.seconds },
        { label: "Memory limit", name: "limits.memoryBytes", kind: size, initial: limits?.memoryBytes },
      ],
    ],
    [
      "Machine",
      [
        { label: "Provider", name: "machine.provider", kind: text, initial: machine?.provider },
        { label: "Machine type", name: "machine.type", kind: text, initial: machine?.type },
        { label: "Host", name: "machine.host", kind: text, initial: machine?.host },
        { label: "vCPUs", name: "machine.vcpus", kind: KINDS.number, initial: machine?.vcpus },
        { label: "Machine memory", name: "machine.memoryBytes", kind: size, initial: machine?.memoryBytes },
      ],
    ],
  ];
  return groups.filter(([, fields]) => fields.length > 0);
}

function kindOfInput(name: string, example: InputValue | undefined): Kind {
  if (example === undefined) return KINDS.unknown;
  if (typeof example !== "number") return typeof example === "string" ? KINDS.text : KINDS.boolean;
  if (/bytes/i.test(name)) return KINDS.size;
  return /seconds/i.test(name) ? KINDS.duration : KINDS.amount;
}

/** An empty field is not sent. Throws where a field cannot be read, with its label. */
export function requestOf(filled: [field: Field, text: string][]): Record<string, unknown> {
  const request: Record<string, unknown> = {};
  for (const [{ label, name, kind }, text] of filled) {
    if (text.trim() === "") continue;
    const value = kind.read(text.trim());
    if (value === undefined) throw new Error(`${label}: expected ${kind.expected}`);
    const [first = name, second] = name.split(/\.(.*)/s);
    request[first] = second === undefined ? value : { ...(request[first] as object | undefined), [second]: value };
  }
  return request;
}

/** Such as `run`, which a message may use as a word. */
const isPlainWord = (name: string) => /^[a-z]+$/.test(name);

/** A message of the API's about one field, with the form's label for its name, and its numbers in the field's unit. */
export function inFormsWords(message: string, fields: Field[]): string {
  // The longest name first, since `inputs.size` is also the start of `inputs.size_mb`.
  const field = fields
    .toSorted((a, b) => b.name.length - a.name.length)
    .find(({ name }) => !isPlainWord(name) && message.includes(name));
  if (!field) return message.replace(/\binputs\.(\S+)/g, "“$1”");
  const { echo = count } = field.kind;
  const withUnits = (text: string) =>
    text.replace(/(?<= )\d+(\.\d+)?(e[+-]\d+)?(?=[ ,.)]|$)/g, (digits) => echo(Number(digits)));
  return message.split(field.name).map(withUnits).join(`“${field.label}”`);
}
