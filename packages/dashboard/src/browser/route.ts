import type { TaskType } from "@runcast/contract";
import { useEffect, useState } from "preact/hooks";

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
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const [page = "", ...query] = hash.slice("#/".length).split("?");
  return { page, query: new URLSearchParams(query.join("?")) };
}

/** Changes the view of this page without a step in the browser's history. Empty values are left out. */
export function replaceQuery(page: string, values: Record<string, string>): void {
  const query = String(new URLSearchParams(Object.entries(values).filter(([, value]) => value !== "")));
  history.replaceState(null, "", `#/${page}${query && `?${query}`}`);
  dispatchEvent(new HashChangeEvent("hashchange"));
}
