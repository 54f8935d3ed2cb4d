import type { TaskType } from "@runcast/contract";
import { useEffect, useState } from "preact/hooks";

export function taskQuery({ workflow, task }: TaskType): string {
  return `task?${new URLSearchParams({ workflow, task })}`;
}

/** What follows `#/` in the address: a page's name, or a `taskQuery`. */
export function useRoute(): string {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return hash.slice("#/".length);
}
