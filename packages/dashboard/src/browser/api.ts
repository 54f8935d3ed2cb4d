import { useEffect, useState } from "preact/hooks";

const POLL_MS = 5_000;
const TIMEOUT_MS = 20_000;

/** The server's answer that the request itself is wrong. */
export class Refusal extends Error {}

/** POSTs the body, or GETs where there is none. */
export async function ask<T>(path: string, body?: object): Promise<T> {
  // `fetch` refuses an address with credentials in it, which the page's own may have.
  const url = new URL(`dashboard/${path}`, location.origin + location.pathname);
  const request = body && { method: "POST", body: JSON.stringify(body) };
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {
    throw new Error("Runcast does not answer");
  });
  if (response.ok) return (await response.json()) as T;
  if (response.status === 401) throw new Error("The session has ended: `runcast dashboard` prints a new link");
  const { error = `HTTP ${response.status}` } = (await response.json().catch(() => ({}))) as { error?: string };
  throw response.status === 400 ? new Refusal(error) : new Error(error);
}

export interface Polled<T> {
  /** The latest answer, which outlasts a failure. */
  data?: T;
  error?: Error;
}

/** Asks again every few seconds, while the page can be seen. */
export function usePolled<T>(path: string): Polled<T> {
  const [state, setState] = useState<Polled<T>>({});
  useEffect(() => {
    const left = new AbortController();
    let isAsking = false;
    const poll = async () => {
      isAsking = true;
      const next = await ask<T>(path).then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error }),
      );
      isAsking = false;
      if (!left.signal.aborted) setState((last) => ({ ...last, ...next }));
    };
    const pollIfSeen = () => void (document.hidden || isAsking || poll());
    const timer = setInterval(pollIfSeen, POLL_MS);
    document.addEventListener("visibilitychange", pollIfSeen, { signal: left.signal });
    void poll();
    return () => {
      clearInterval(timer);
      left.abort();
    };
  }, [path]);
  return state;
}
