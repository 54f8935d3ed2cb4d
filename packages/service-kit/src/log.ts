import pino from "pino";

export type Log = pino.Logger;

export const LOG_LEVELS = ["debug", "info", "warn", "error", "silent"] as const;

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}

/** JSON lines on standard error. */
export function createLog(service: string, level: (typeof LOG_LEVELS)[number]): Log {
  return pino(
    {
      level,
      base: { service },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Only the message: a Redis error carries the failed command, and that may be AUTH.
      serializers: { err: messageOf },
    },
    pino.destination({ dest: 2, sync: true }),
  );
}
