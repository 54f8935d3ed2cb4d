import { useEffect, useState } from "preact/hooks";

const POLL_MS = 5_000;
const TIMEOUT_MS = 20_000;

/** The server's answer that the request itself is wrong. */
export class Refusal extends Error {}

export class SignedOut extends Error {}

/** POSTs the body, or GETs where there is none. */
export async function ask<T>(path: string, body?: object, signal?: AbortSignal): Promise<T> {
  const response = await send(`dashboard/${path}`, {
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    signal,
  });
  if (response.ok) return (await response.json()) as T;
  if (response.status === 401) throw new SignedOut("You are signed out");
  const { error = `HTTP ${response.status}` } = (await response.json().catch(() => ({}))) as { error?: string };
  throw response.status === 400 ? new Refusal(error) : new Error(error);
}

/** Trades the token, or a link's pass, for a session. */
export async function signIn(secret: string): Promise<void> {
  const request = { method: "POST", headers: { authorization: `Bearer ${secret}` } };
  const fitsAHeader = /^[!-~]+$/.test(secret);
  if (fitsAHeader && (await send("open", request)).ok) return;
  throw new Error("That is neither this system's full token nor a link from the last hour");
}

function send(path: string, request: RequestInit): Promise<Response> {
  // `fetch` refuses an address with credentials in it, which the page's own may have.
  const url = new URL(path, location.origin + location.pathname);
  const signal = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(request.signal ? [request.signal] : [])]);
  return fetch(url, { ...request, signal }).catch(() => {
    throw new Error("Runcast does not answer");
  });
}

export interface Polled<T> {
  /** The latest answer, which outlasts a failure. */
  data?: T;
  error?: Error;
}

/** Asks again every few seconds, while the page can be seen. */
export function usePolled<T>(path: string, everyMs = POLL_MS): Polled<T> {
  const [state, setState] = useState<Polled<T>>({});
  useEffect(() => {
    const left = new AbortController();
    let isAsking = false;
    const poll = async () => {
      isAsking = true;
      const next = await ask<T>(path, undefined, left.signal).then(
        (data) => ({ data, error: undefined }),
        (error: Error) => ({ error }),
      );
      isAsking = false;
      if (!left.signal.aborted) setState((last) => ({ ...last, ...next }));
    };
    const pollIfSeen = () => void (document.hidden || isAsking || poll());
    const timer = setInterval(pollIfSeen, everyMs);
    document.addEventListener("visibilitychange", pollIfSeen, { signal: left.signal });
    void poll();
    return () => {
      clearInterval(timer);
      left.abort();
    };
  }, [path, everyMs]);
  return state;
}
