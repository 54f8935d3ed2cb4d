// Writes the Python client's typed dictionaries and declared calls from the contract's schemas.
import * as contract from "@runcast/contract";
import type { z } from "zod";
import { type JsonSchema, toJsonSchema } from "./json-schema.ts";

const FOLDER = "packages/python-client/src/runcast";
const NOTICE = "# Written by `npm run schemas` from packages/contract. Do not edit.";

/** A caller may send any sequence, and a `datetime` for a time. What comes back is plain JSON. */
type Direction = "sent" | "received";

const SCALARS: Record<string, string> = {
  string: "str",
  number: "float",
  integer: "int",
  boolean: "bool",
  null: "None",
};

const capitalised = (name: string) => name.charAt(0).toUpperCase() + name.slice(1);
const snakeCased = (name: string) => name.replace(/[A-Z]/g, "_$&").toLowerCase();

/** A schema shares this with the copies that `describe` makes of it. */
const definitionOf = (schema: unknown) => (schema as z.ZodType).def;

/** The contract's `limitAdviceSchema` is Python's `LimitAdvice`. An object that it does not export is named by its place. */
const CLASS_NAMES = new Map<unknown, string>(
  Object.entries(contract)
    .filter(([name]) => name.endsWith("Schema"))
    // An event's fields, before they are checked against each other, are what Python calls an `Event`.
    .map(([name, schema]) => [definitionOf(schema), capitalised(name.replace(/(Fields)?Schema$/, ""))]),
);

/** Collects a typed dictionary for each object that it meets, each after those that it refers to. */
class Dictionaries {
  readonly sources = new Map<string, string>();

  typeOf(schema: z.ZodType, direction: Direction, place: string): string {
    const titled = toJsonSchema(schema, ({ zodSchema, jsonSchema }) => {
      jsonSchema.title ??= CLASS_NAMES.get(definitionOf(zodSchema));
    });
    return this.#annotation(titled, direction, place);
  }

  #annotation(schema: JsonSchema, direction: Direction, place: string): string {
    const inner = (part: unknown) => this.#annotation(part as JsonSchema, direction, place);
    const isSent = direction === "sent";
    const choices = schema.anyOf ?? schema.oneOf;
    const literals = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
    if (choices) return choices.map(inner).join(" | ");
    if (literals) return `Literal[${literals.map(literalOf).join(", ")}]`;
    if (Array.isArray(schema.type)) return schema.type.map((type) => inner({ ...schema, type })).join(" | ");
    if (schema.properties) return this.#dictionary(schema, direction, schema.title ?? place);
    if (schema.type === "array") return `${isSent ? "Sequence" : "list"}[${inner(schema.items)}]`;
    if (schema.type === "object") {
      const value = inner(schema.additionalProperties);
      return isSent ? `Mapping[str, ${value} | None]` : `dict[str, ${value}]`;
    }
    if (schema.format === "date-time" && isSent) return "datetime | str";
    return SCALARS[String(schema.type)] ?? "object";
  }

  /**
   * Fields are given as strings, since one may be a keyword such as `from`. Python 3.10 has no `NotRequired`, so a
   * dictionary with both kinds of field inherits from one of each.
   */
  #dictionary({ properties = {}, required = [] }: JsonSchema, direction: Direction, name: string): string {
    if (this.sources.has(name)) return name;
    const fields = Object.entries(properties as Record<string, JsonSchema>).map(([field, schema]) => {
      const comment = schema.description ? `    # ${schema.description}\n` : "";
      const annotation = this.#annotation(schema, direction, name + capitalised(field));
      return { isRequired: required.includes(field), text: `${comment}    "${field}": ${annotation},\n` };
    });
    const definition = (part: string, total: boolean) => {
      const text = fields.map((field) => (field.isRequired === total ? field.text : "")).join("");
      return `${part} = TypedDict("${part}", {\n${text}}${total ? "" : ", total=False"})\n`;
    };
    const [needed, optional] = [`_${name}Required`, `_${name}Optional`];
    const isMixed = required.length > 0 && required.length < fields.length;
    this.sources.set(
      name,
      isMixed
        ? `${definition(needed, true)}${definition(optional, false)}class ${name}(${needed}, ${optional}): ...\n`
        : definition(name, required.length > 0),
    );
    return name;
  }
}

function literalOf(value: unknown): string {
  return typeof value === "boolean" ? capitalised(String(value)) : JSON.stringify(value);
}

function callsClass(className: string, table: Record<string, contract.Declaration>, types: Dictionaries): string {
  const methods = Object.entries(table).map(([name, { summary, params, result, timeoutSeconds }]) => {
    const takes = `contract.${types.typeOf(params, "sent", `${capitalised(name)}Request`)}`;
    const gives = `contract.${types.typeOf(result, "received", `${capitalised(name)}Result`)}`;
    const [request, sent] = params.safeParse({}).success
      ? [`${takes} | None = None`, "request or {}"]
      : [takes, "request"];
    const timeout = timeoutSeconds ? `float = ${timeoutSeconds}` : "float | None = None";
    return `
    def ${snakeCased(name)}(self, request: ${request}, *, timeout_seconds: ${timeout}) -> ${gives}:
        """${summary}."""
        return cast(${gives}, self.call("${name}", ${sent}, timeout_seconds=timeout_seconds))
`;
  });
  return `class ${className}(_Caller):${methods.join("")}`;
}

/** The text of each generated module, by its path. */
export function pythonModules(): [path: string, text: string][] {
  const types = new Dictionaries();
  types.typeOf(contract.eventSchema, "sent", "Event");
  types.typeOf(contract.receiptSchema, "received", "Receipt");
  const calls = `${NOTICE}
"""A typed method for each call that the contract declares."""

from abc import ABC, abstractmethod
from typing import Any, cast

from . import contract


class _Caller(ABC):
    @abstractmethod
    def call(self, method: str, params: object, *, timeout_seconds: float | None = None) -> Any: ...


${callsClass("Questions", contract.QUESTIONS, types)}

${callsClass("Operations", contract.OPERATIONS, types)}`;

  const dictionaries = `${NOTICE}
"""The documents that Runcast takes and gives, as typed dictionaries with their names on the wire."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Literal, TypedDict

__all__ = [
${[...types.sources.keys()]
  .sort()
  .map((name) => `    "${name}",\n`)
  .join("")}]


${[...types.sources.values()].join("\n\n")}`;
  return [
    [`${FOLDER}/_calls.py`, calls],
    [`${FOLDER}/contract.py`, dictionaries],
  ];
}
