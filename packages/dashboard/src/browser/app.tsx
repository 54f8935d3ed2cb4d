import { count } from "../format.ts";
import type { Overview } from "../views.ts";
import { SignedOut, usePolled } from "./api.ts";
import { DecisionsPage } from "./decisions/page.tsx";
import { HomePage } from "./pages/home.tsx";
import { QueuesPage } from "./pages/queues.tsx";
import { RejectedPage } from "./pages/rejected.tsx";
import { RunningPage } from "./pages/running.tsx";
import { SignInPage, useWantedPage } from "./pages/sign-in.tsx";
import { TaskPage } from "./pages/task.tsx";
import { TrialPage } from "./pages/trial.tsx";
import { Problem } from "./parts.tsx";
import { taskQuery, typeIn, useRoute } from "./route.ts";
import { RunsPage } from "./runs/list.tsx";
import { RunPage } from "./runs/run.tsx";

export function App() {
  const route = useRoute();
  const { data: overview, error } = usePolled<Overview>("overview");
  const isSignedOut = error instanceof SignedOut;
  useWantedPage(overview !== undefined && !isSignedOut);

  const links: [page: string, label: string, amount?: number][] = [
    ["", "Overview"],
    ["runs", "Workflow runs", overview?.runs.underWayCount],
    ["running", "Running tasks", overview?.running.count],
    ["queues", "Queues"],
    ["decisions", "Decisions"],
    ["rejected", "Rejected", overview?.events.rejected],
    ["predict", "Try a prediction"],
  ];
  const owner = route.page === "run" ? "runs" : route.page;
  const section = links.some(([target]) => target === owner) ? owner : "";

  function page() {
    if (isSignedOut) return <SignInPage />;
    const path = `${route.page}?${route.query}`;
    if (route.page === "task") return <TaskPage key={taskQuery(typeIn(route))} route={route} />;
    if (route.page === "run") return <RunPage key={path} query={path} />;
    if (route.page === "runs") return <RunsPage key={path} route={route} />;
    if (route.page === "queues") return <QueuesPage />;
    if (!overview) return !error && <p class="muted">Loading…</p>;
    if (route.page === "running") return <RunningPage route={route} />;
    if (route.page === "decisions") return <DecisionsPage guardRails={overview.guardRails} route={route} />;
    if (route.page === "rejected") return <RejectedPage overview={overview} />;
    if (route.page === "predict") return <TrialPage tasks={overview.tasks} route={route} />;
    return <HomePage overview={overview} route={route} />;
  }

  return (
    <>
      <header class="top">
        <div>
          <span class="brand">Runcast</span>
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
        {error && !isSignedOut && (
          <Problem>
            {error.message}. {overview && "What is shown may be out of date."}
          </Problem>
        )}
        {page()}
      </main>
    </>
  );
}
