import type { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { errorSchema } from "./answers.ts";
import { commandReference } from "./command-reference.ts";
import { fieldReference } from "./field-reference.ts";
import { type JsonSchema, type Override, toJsonSchema } from "./json-schema.ts";
import { pythonModules } from "./python.ts";
import { NAMED_SCHEMAS, ROUTES, type Route } from "./routes.ts";

const FOLDER = "docs/generated";

/** The text of each generated file, by its path. */
export function apiDocuments(): [path: string, text: string][] {
  const documents: [string, object][] = [["openapi.json", openApi()]];
  for (const [name, schema] of Object.entries(NAMED_SCHEMAS)) {
    documents.push([`${name}.schema.json`, { title: `Runcast ${name}`, ...toJsonSchema(schema) }]);
  }
  const texts = documents.map(([file, document]): [string, string] => [
    `${FOLDER}/${file}`,
    `${JSON.stringify(document, null, 2)}\n`,
  ]);
  const pages = Object.entries({ "reference.md": fieldReference(), "commands.md": commandReference() });
  return [
    ...texts,
    ...pages.map(([file, page]): [string, string] => [`${FOLDER}/${file}`, `${page}\n`]),
    ...pythonModules(),
  ];
}

function openApi() {
  const paths: Record<string, object> = {};
  for (const route of ROUTES) paths[route.path] = { ...paths[route.path], [route.method]: operation(route) };
  const schemas = Object.entries(NAMED_SCHEMAS).map(([name, schema]) => [name, embedded(toJsonSchema(schema))]);
  return {
    openapi: "3.1.0",
    info: { title: "Runcast", description: manifest.description, version: manifest.version },
    security: [{ bearer: [] }, { basic: [] }],
    paths,
    components: {
      schemas: Object.fromEntries(schemas),
      responses: { error: { description: "The reason. A 503 is safe to try again.", content: json(errorSchema) } },
      securitySchemes: {
        bearer: { type: "http", scheme: "bearer" },
        basic: { type: "http", scheme: "basic", description: "Any user name, with the token as the password" },
      },
    },
  };
}

function operation({ summary, body, takesLines, query, answer, scope, open }: Route) {
  const lines = takesLines && { "application/x-ndjson": { schema: { type: "string" } } };
  const answerContent = typeof answer === "string" ? { [answer]: { schema: { type: "string" } } } : json(answer);
  return {
    summary,
    description: scope && `The ${scope} token is enough.`,
    security: open && [],
    parameters: query && queryParameters(toJsonSchema(query)),
    requestBody: body && { required: true, content: { ...json(body), ...lines } },
    responses: {
      200: { description: "Done", content: answerContent },
      default: open ? { description: "Failing", content: answerContent } : { $ref: "#/components/responses/error" },
    },
  };
}

function queryParameters({ properties = {}, required = [] }: JsonSchema) {
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: "query",
    required: required.includes(name),
    schema,
  }));
}

function json(schema: z.ZodType) {
  return { "application/json": { schema: embedded(toJsonSchema(schema, referToComponent)) } };
}

function referToComponent({ zodSchema, jsonSchema }: Parameters<Override>[0]): void {
  const named = Object.entries(NAMED_SCHEMAS).find(([, schema]) => schema === zodSchema);
  if (!named) return;
  for (const keyword of Object.keys(jsonSchema)) delete jsonSchema[keyword];
  jsonSchema.$ref = `#/components/schemas/${named[0]}`;
}

function embedded({ $schema: _dialect, ...schema }: JsonSchema): JsonSchema {
  return schema;
}
