import { type JsonSchema, toJsonSchema } from "./json-schema.ts";
import { NAMED_SCHEMAS, ROUTES, type Route } from "./routes.ts";

const FIELD_HEADINGS = ["Field", "Type", "Meaning"];

/** Every route, and the fields of a request, an event and a prediction, as one page. */
export function fieldReference(): string {
  const requestRows = fieldRows(toJsonSchema(NAMED_SCHEMAS.request));
  const eventRows = fieldRows(toJsonSchema(NAMED_SCHEMAS.event));
  const requestOnly = requestRows.filter(([name]) => !eventRows.some(([other]) => other === name));
  return [
    "# API reference",
    "[API](../api.md) explains how to call these, and [openapi.json](openapi.json) has every route's fields and their types.\n`npm run schemas` writes this page.",
    "## Routes",
    ...[...new Set(ROUTES.map(tokenOf))].flatMap((token) => [
      `### With ${token}`,
      ROUTES.filter((route) => tokenOf(route) === token)
        .map(routeLine)
        .join("\n"),
    ]),
    "## Request",
    table(FIELD_HEADINGS, requestRows),
    "## Event",
    `An event has the fields of a request, except ${requestOnly.map(([name]) => name).join(", ")}, and these:`,
    table(FIELD_HEADINGS, rowsBeyond(eventRows, requestRows)),
    "## Prediction",
    table(FIELD_HEADINGS, fieldRows(toJsonSchema(NAMED_SCHEMAS.prediction))),
  ].join("\n\n");
}

function rowsBeyond(rows: string[][], others: string[][]): string[][] {
  return rows.filter((row) => !others.some((other) => other.join() === row.join()));
}

function tokenOf({ open, scope }: Route): string {
  return open ? "no token" : `the ${scope ?? "full"} token`;
}

function routeLine({ method, path, summary }: Route): string {
  return `- \`${method.toUpperCase()} ${path}\`: ${summary}`;
}

/** An object's type names its members. Those with a description also follow it, as `advice.mode`. */
function fieldRows({ properties = {}, required = [] }: JsonSchema, prefix = ""): string[][] {
  return Object.entries(properties as Record<string, JsonSchema>).flatMap(([name, field]) => {
    if (prefix && !field.description) return [];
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
  if (schema.properties) return `\`{${Object.keys(schema.properties).join(", ")}}\``;
  return schema.format === "date-time" ? "time" : [schema.type].flat().join(" or ");
}

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
