/**
 * - `refused`: the request or the credentials are wrong, so trying again will not help.
 * - `deadline`: no answer came in time.
 * - `unavailable`: Runcast cannot be reached, or cannot answer just now.
 */
export type FailureKind = "refused" | "deadline" | "unavailable";

export class RuncastError extends Error {
  override readonly name = "RuncastError";
  readonly kind: FailureKind;

  constructor(kind: FailureKind, message: string) {
    super(message);
    this.kind = kind;
  }
}

export function deadlineError(timeoutMs: number): RuncastError {
  return new RuncastError("deadline", `no answer within ${timeoutMs} ms`);
}
