import { useState } from "preact/hooks";
import type { Overview } from "../views.ts";
import { usePolled } from "./api.ts";
import { count } from "./format.ts";
import { HomePage } from "./pages/home.tsx";
import { RejectedPage } from "./pages/rejected.tsx";
import { RunningPage } from "./pages/running.tsx";
import { TaskPage } from "./pages/task.tsx";
import { ALL_TASKS } from "./pages/task-list.tsx";
import { TrialPage } from "./pages/trial.tsx";
import { Problem } from "./parts.tsx";
import { useRoute } from "./route.ts";

export function App() {
  const route = useRoute();
  const { data: overview, error } = usePolled<Overview>("overview");
  // Kept here, so that coming back from a task type finds the list as it was left.
  const [selection, select] = useState(ALL_TASKS);

  const links: [route: string, label: string, amount?: number][] = [
    ["", "Task types", overview?.tasks.length],
    ["running", "Running", overview?.running.count],
    ["rejected", "Rejected", overview?.events.rejected],
    ["predict", "Try a prediction"],
  ];
  const section = links.some(([target]) => target === route) ? route : "";

  function page() {
    if (route.startsWith("task?")) return <TaskPage key={route} query={route} />;
    if (!overview) return !error && <p class="muted">Loading…</p>;
    if (route === "running") return <RunningPage running={overview.running} />;
    if (route === "rejected") return <RejectedPage overview={overview} />;
    if (route === "predict") return <TrialPage tasks={overview.tasks} />;
    return <HomePage overview={overview} selection={selection} select={select} />;
  }

  return (
    <>
      <header class="top">
        <div>
          <span class="brand">
            <img src="dashboard/icon.svg" alt="" width="24" height="24" /> Runcast
          </span>
          <nav aria-label="Pages">
            {links.map(([target, label, amount]) => (
              <a key={target} href={`#/${target}`} aria-current={target === section ? "page" : undefined}>
                {label} {amount ? <span class="amount">{count(amount)}</span> : null}
              </a>
            ))}
          </nav>
        </div>
      </header>
      <main>
        {error && (
          <Problem>
            {error.message}. {overview && "What is shown may be out of date."}
          </Problem>
        )}
        {page()}
      </main>
    </>
  );
}
