import type { z } from "zod";
import { statusSchema, tasksSchema } from "./answers.ts";
import { type JsonSchema, toJsonSchema } from "./json-schema.ts";
import { NAMED_SCHEMAS, ROUTES, type Route } from "./routes.ts";

const DOCUMENTS: Record<string, z.ZodType> = {
  Request: NAMED_SCHEMAS.request,
  Event: NAMED_SCHEMAS.event,
  Prediction: NAMED_SCHEMAS.prediction,
  Status: statusSchema,
  "Task types": tasksSchema,
};

/** Every route, and every field of the main documents, as one page. */
export function fieldReference(): string {
  return [
    "# API reference",
    "Written by `npm run schemas` from the schemas that the services check with. [API](../api.md) explains how to call them,\nand [openapi.json](openapi.json) has the fields of every route.",
    "## Routes",
    table(["Route", "Token", "Does"], ROUTES.map(routeRow)),
    ...Object.entries(DOCUMENTS).flatMap(([name, schema]) => [
      `## ${name}`,
      table(["Field", "Type", "Meaning"], fieldRows(toJsonSchema(schema))),
    ]),
  ].join("\n\n");
}

function routeRow({ method, path, open, scope, summary }: Route): string[] {
  return [`\`${method.toUpperCase()} ${path}\``, open ? "none" : (scope ?? "full"), summary];
}

/** A nested field follows its parent, as `usage.cpuSeconds` or `gaps[].at`. */
function fieldRows({ properties = {}, required = [] }: JsonSchema, prefix = ""): string[][] {
  return Object.entries(properties as Record<string, JsonSchema>).flatMap(([name, field]) => {
    const fallback = field.default === undefined ? "" : `, by default \`${JSON.stringify(field.default)}\``;
    const type = `${typeOf(field)}${required.includes(name) ? ", required" : fallback}`;
    const inner = field.items
      ? fieldRows(field.items as JsonSchema, `${prefix}${name}[].`)
      : fieldRows(field, `${prefix}${name}.`);
    return [[`\`${prefix}${name}\``, type, field.description ?? ""], ...inner];
  });
}

function typeOf(schema: JsonSchema): string {
  const literals = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (literals) return literals.map((each) => `\`${String(each)}\``).join(" or ");
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(" or ");
  if (schema.items) return `list of ${typeOf(schema.items as JsonSchema)}`;
  return schema.format === "date-time" ? "time" : [schema.type].flat().join(" or ");
}

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
