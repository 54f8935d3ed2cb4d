import type { TaskType } from "@runcast/contract";
import { useLayoutEffect, useState } from "preact/hooks";

/** What follows `#/` in the address. All that selects a view is there, so that it can be reloaded and shared. */
export interface Route {
  page: string;
  query: URLSearchParams;
}

export function taskQuery({ workflow, task }: TaskType): string {
  return `task?${new URLSearchParams({ workflow, task })}`;
}

export function runQuery({ workflow, run }: { workflow: string; run: string }): string {
  return `run?${new URLSearchParams({ workflow, run })}`;
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  // A plain effect would start to listen a frame later, and miss a change in between.
  useLayoutEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const [page = "", ...query] = hash.slice("#/".length).split("?");
  return { page, query: new URLSearchParams(query.join("?")) };
}

/** The task type that the address names. */
export function typeIn({ query }: Route): TaskType {
  return { workflow: query.get("workflow") ?? "default", task: query.get("task") ?? "" };
}

/** Empty values are left out. */
export function queryOf(values: Record<string, string | undefined>): string {
  return String(
    new URLSearchParams(Object.entries(values).filter((pair): pair is [string, string] => Boolean(pair[1]))),
  );
}

/** Changes the view of this page without a step in the browser's history. */
export function replaceAddress(page: string, query: URLSearchParams | string): void {
  history.replaceState(history.state, "", `#/${page}${String(query) && `?${query}`}`);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function replaceQuery(page: string, values: Record<string, string>): void {
  replaceAddress(page, queryOf(values));
}
