import { InvalidInput, MAX_BODY_BYTES, messageOf, Unavailable } from "@runcast/service-kit";
import { isReplyKey, type ReplyKey } from "@runcast/store";

export const ERROR_CODES = {
  invalidRequest: -32600,
  unknownMethod: -32601,
  invalidParams: -32602,
  internal: -32603,
  unavailable: -32000,
  unparsable: -32700,
} as const;

export interface RpcError {
  code: number;
  message: string;
  data?: { field: string };
}

export interface Call {
  id: string | number | null;
  replyTo: ReplyKey;
  method: string;
  params?: unknown;
  deadlineMs?: number;
  /** Present when the envelope itself is wrong. */
  refusal?: RpcError;
}

/** Undefined when there is nowhere to send an answer. Checked by hand, as every prediction passes through here. */
export function parseCall(text: string): Call | undefined {
  if (text.length > MAX_BODY_BYTES) {
    return salvage(text, {
      code: ERROR_CODES.invalidRequest,
      message: `the call is larger than ${MAX_BODY_BYTES} bytes`,
    });
  }
  let envelope: Record<string, unknown>;
  try {
    envelope = (JSON.parse(text) as Record<string, unknown> | null) ?? {};
  } catch {
    return salvage(text, { code: ERROR_CODES.unparsable, message: "the call is not valid JSON" });
  }
  const { jsonrpc, id, method, params, replyTo, deadline } = envelope;
  if (!isReplyKey(replyTo)) return undefined;
  const hasId = typeof id === "string" || typeof id === "number";
  const call: Call = { id: hasId ? id : null, replyTo, method: "", params };
  const refuse = (field: string, message: string): Call => ({
    ...call,
    refusal: { code: ERROR_CODES.invalidRequest, message: `${field}: ${message}`, data: { field } },
  });
  if (jsonrpc !== "2.0") return refuse("jsonrpc", 'expected "2.0"');
  if (typeof method !== "string") return refuse("method", "expected a string");
  if (typeof deadline === "number") call.deadlineMs = deadline;
  else if (deadline !== undefined && deadline !== null) return refuse("deadline", "expected milliseconds since 1970");
  call.method = method;
  return call;
}

export function rpcErrorOf(error: unknown): RpcError {
  const message = messageOf(error);
  if (error instanceof InvalidInput) {
    const field = error.field || "params";
    return { code: ERROR_CODES.invalidParams, message: error.field ? message : `params: ${message}`, data: { field } };
  }
  return { code: error instanceof Unavailable ? ERROR_CODES.unavailable : ERROR_CODES.internal, message };
}

/** Finds the reply list of a call that cannot be parsed, so that its sender need not wait for nothing. */
function salvage(text: string, refusal: RpcError): Call | undefined {
  const replyTo = /"replyTo"\s{0,9}:\s{0,9}"([^"\\]{1,999})"/.exec(text)?.[1];
  return isReplyKey(replyTo) ? { id: null, replyTo, method: "", refusal } : undefined;
}
