import { z } from "zod";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Changes in place what one zod schema was turned into. */
export type Override = (each: { zodSchema: unknown; jsonSchema: JsonSchema }) => void;

/** As input, which leaves objects open: either side may be newer than the other. */
export function toJsonSchema(schema: z.ZodType, override?: Override): JsonSchema {
  return z.toJSONSchema(schema, { io: "input", override });
}
