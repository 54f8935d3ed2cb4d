import { deadlineError, RuncastError } from "./error.ts";

const PASSING_CLIENT_ERRORS = new Set([408, 429]);

export class HttpTransport {
  readonly #base: string;
  readonly #headers: Headers;

  constructor(url: string, token: string | undefined) {
    const base = URL.canParse(url) ? new URL(url) : undefined;
    if (!base || !/^https?:$/.test(base.protocol) || base.password) {
      throw new TypeError("the HTTP address must look like http://HOST:PORT, with the token given apart");
    }
    // Checked here because fetch's own complaint would quote the token.
    if (token && /[^\x20-\x7e]/.test(token)) throw new TypeError("the token must be printable ASCII");
    this.#base = base.origin + base.pathname.replace(/\/$/, "");
    this.#headers = new Headers({ "content-type": "application/json" });
    if (token) this.#headers.set("authorization", `Bearer ${token}`);
  }

  call(method: string, params: unknown, timeoutMs: number): Promise<unknown> {
    return this.request(`/v1/${method}`, JSON.stringify(params), timeoutMs);
  }

  /** POSTs the body, or GETs where there is none. */
  async request(
    path: string,
    body: string | undefined,
    timeoutMs: number,
    read: (response: Response) => unknown = (response) => response.json(),
  ): Promise<unknown> {
    const signal = AbortSignal.timeout(Math.ceil(timeoutMs));
    const method = body === undefined ? "GET" : "POST";
    try {
      const response = await fetch(this.#base + path, { method, body, signal, headers: this.#headers });
      if (!response.ok) throw await refusalOf(response);
      return await read(response);
    } catch (error) {
      if (error instanceof RuncastError) throw error;
      if (signal.aborted) throw deadlineError(timeoutMs);
      const { message, cause } = error as Error & { cause?: Error };
      throw new RuncastError("unavailable", `no answer from ${this.#base}: ${cause?.message || message}`);
    }
  }
}

async function refusalOf(response: Response): Promise<RuncastError> {
  // A proxy in between answers in its own format.
  const body = (await response.json().catch(() => undefined)) as { error?: unknown } | undefined;
  const kind = response.status >= 500 || PASSING_CLIENT_ERRORS.has(response.status) ? "unavailable" : "refused";
  return new RuncastError(
    kind,
    typeof body?.error === "string" ? body.error : `HTTP ${response.status} ${response.statusText}`,
  );
}
