import { readFileSync } from "node:fs";
import { z } from "zod";

export type Environment = Record<string, string | undefined>;

export const countSchema = z.coerce.number().int().positive();
export const listSchema = z.string().transform((text) => text.split(",").map((item) => item.trim()));

/** `kafkaPassword` is set by RUNCAST_KAFKA_PASSWORD. */
export function variableName(field: string): string {
  return `RUNCAST_${field.replace(/[A-Z]/g, "_$&").toUpperCase()}`;
}

/**
 * Reads each field of a schema from its variable, or from the file that `VARIABLE_FILE` names.
 * An error names the variable and never quotes its value, which may be a secret.
 */
export function readConfig<Schema extends z.ZodObject>(schema: Schema, env: Environment): z.output<Schema> {
  const values = Object.keys(schema.shape).map((field) => [field, readVariable(variableName(field), env)]);
  const result = schema.safeParse(Object.fromEntries(values));
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `${variableName(String(path[0]))}: ${message}`);
  throw new Error(problems.join("; "));
}

/** The environment with those of the values that are given, which then win over any `_FILE` too. */
export function withVariables(env: Environment, values: Environment): Environment {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return { ...env, ...Object.fromEntries(given.flatMap((entry) => [entry, [`${entry[0]}_FILE`, undefined]])) };
}

function readVariable(name: string, env: Environment): string | undefined {
  const file = env[`${name}_FILE`];
  // Compose files pass an unset variable as an empty one.
  return (file ? readFileSync(file, "utf8").trim() : env[name]) || undefined;
}
