import { z } from "zod";

export const RPC_QUEUE = "runcast:rpc";
export const RPC_REPLY_PREFIX = "runcast:reply:";

/** What a token can be confined to: a scheduler's questions, or sending events. */
export const SCOPES = ["ask", "report"] as const;

export const tokensSchema = z.object({
  token: z.string().describe("Allows everything"),
  askToken: z.string().describe("Allows only a scheduler's questions"),
  reportToken: z.string().describe("Allows only sending events"),
});

/** What `runcast up` writes into its data folder once it is ready. */
export const ENDPOINTS_FILE = "endpoints.json";
export const DEFAULT_DATA_FOLDER = ".runcast";
export const endpointsSchema = z.object({ http: z.string(), redis: z.string(), ...tokensSchema.shape });

export const receiptSchema = z.object({
  accepted: z.int().describe("New events, now stored"),
  duplicates: z.int().describe("Repeats, which changed nothing"),
  rejected: z.array(z.object({ index: z.int().describe("Position in the batch, from 0"), reason: z.string() })),
});

export type Scope = (typeof SCOPES)[number];
export type Tokens = z.output<typeof tokensSchema>;
export type Endpoints = z.output<typeof endpointsSchema>;
/** The answer to `POST /v1/events`. */
export type Receipt = z.output<typeof receiptSchema>;
