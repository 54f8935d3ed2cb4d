import { z } from "zod";

export const RPC_QUEUE = "runcast:rpc";
export const RPC_REPLY_PREFIX = "runcast:reply:";

/** What `runcast up` writes into its data folder once it is ready. */
export const ENDPOINTS_FILE = "endpoints.json";
export const DEFAULT_DATA_FOLDER = ".runcast";
export const endpointsSchema = z.object({ http: z.string(), redis: z.string(), token: z.string() });

export const receiptSchema = z.object({
  accepted: z.int().describe("New events, now stored"),
  duplicates: z.int().describe("Repeats, which changed nothing"),
  rejected: z.array(z.object({ index: z.int().describe("Position in the batch, from 0"), reason: z.string() })),
});

export type Endpoints = z.output<typeof endpointsSchema>;
/** The answer to `POST /v1/events`. */
export type Receipt = z.output<typeof receiptSchema>;
