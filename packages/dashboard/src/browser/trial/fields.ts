import type { InputValue } from "@runcast/contract";
import { parseDuration, parseNumber, parseSize } from "@runcast/importers/values";
import { bytes, duration } from "../../format.ts";
import type { Example } from "../../views.ts";

interface Kind {
  /** Undefined where the text is not one of this kind. */
  read: (text: string) => InputValue | string[] | undefined;
  expected?: string;
  /** Shows how a number was understood. */
  echo?: (value: number) => string;
}

const number = (text: string) => parseNumber(text, "point");

export const KINDS = {
  text: { read: (text) => text },
  lines: { read: (text) => text.split(/\s*\n\s*/) },
  number: { read: number, expected: "a number" },
  size: {
    read: (text) => number(text) ?? parseSize(text, "point", 1000),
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
  /** Where its value goes in the request. */
  path: [name: string] | [group: string, name: string];
  kind: Kind;
  initial?: InputValue;
  suggestions?: string[];
}

/** Everything that a scheduler can send, by the legend that it stands under. */
export function fieldsOf({
  inputs = {},
  machine,
  limits,
  run,
  subject,
  version,
  subjects,
}: Example): [string, Field[]][] {
  const { text, lines, size } = KINDS;
  const groups: [string, Field[]][] = [
    [
      "Inputs",
      Object.entries(inputs).map(([name, initial]) => {
        return { label: name, path: ["inputs", name], kind: kindOfInput(name, initial), initial };
      }),
    ],
    [
      "Task",
      [
        { label: "Workflow run", path: ["run"], kind: text, initial: run },
        { label: "Subject", path: ["subject"], kind: text, initial: subject, suggestions: subjects },
        { label: "Upstream ids, one a line", path: ["parents"], kind: lines },
        { label: "Version", path: ["version"], kind: text, initial: version },
        { label: "Time already run", path: ["elapsedSeconds"], kind: KINDS.duration },
        { label: "Time limit", path: ["limits", "seconds"], kind: KINDS.duration, initial: limits?.seconds },
        { label: "Memory limit", path: ["limits", "memoryBytes"], kind: size, initial: limits?.memoryBytes },
      ],
    ],
    [
      "Machine",
      [
        { label: "Provider", path: ["machine", "provider"], kind: text, initial: machine?.provider },
        { label: "Machine type", path: ["machine", "type"], kind: text, initial: machine?.type },
        { label: "Host", path: ["machine", "host"], kind: text, initial: machine?.host },
        { label: "vCPUs", path: ["machine", "vcpus"], kind: KINDS.number, initial: machine?.vcpus },
        { label: "Machine memory", path: ["machine", "memoryBytes"], kind: size, initial: machine?.memoryBytes },
      ],
    ],
  ];
  return groups.filter(([, fields]) => fields.length > 0);
}

function kindOfInput(name: string, example: InputValue): Kind {
  if (typeof example !== "number") return typeof example === "string" ? KINDS.text : KINDS.boolean;
  if (/bytes|size/i.test(name)) return KINDS.size;
  return /seconds/i.test(name) ? KINDS.duration : KINDS.number;
}

/** An empty field is not sent. Throws where a field cannot be read, with its label. */
export function requestOf(filled: [field: Field, text: string][]): Record<string, unknown> {
  const request: Record<string, unknown> = {};
  for (const [{ label, path, kind }, text] of filled) {
    if (text.trim() === "") continue;
    const value = kind.read(text.trim());
    if (value === undefined) throw new Error(`${label}: expected ${kind.expected}`);
    const [first, second] = path;
    request[first] = second === undefined ? value : { ...(request[first] as object | undefined), [second]: value };
  }
  return request;
}
