import { useEffect } from "preact/hooks";
import type { TaskRow, TaskView } from "../../views.ts";
import { Refusal, usePolled } from "../api.ts";
import { Card, Pending, Problem, Title } from "../parts.tsx";
import { type Route, replaceQuery, taskQuery, typeIn } from "../route.ts";
import { TRIAL_NOTE, TrialForm } from "../trial/form.tsx";

export function TrialPage({ tasks, route }: { tasks: TaskRow[]; route: Route }) {
  const labelOf = ({ workflow, task }: TaskRow) => `${workflow} / ${task}`;
  const types = tasks.toSorted((a, b) => labelOf(a).localeCompare(labelOf(b)));
  const choose = ({ workflow, task }: TaskRow) => replaceQuery(route.page, { workflow, task });
  const chosen = route.query.has("task") ? taskQuery(typeIn(route)) : undefined;
  // The choice goes into the address, so that a task type that is new to the list cannot take its place.
  useEffect(() => {
    if (!chosen && types[0]) choose(types[0]);
  });
  return (
    <>
      <Title>Try a prediction</Title>
      {chosen === undefined ? (
        types.length === 0 && (
          <Card title="Nothing to predict yet" note="Runcast needs one finished run of a task before it answers." />
        )
      ) : (
        <Card title="What would a scheduler be told?" note={TRIAL_NOTE}>
          <label class="field chooser">
            Task type
            <select value={chosen} onChange={({ currentTarget }) => choose(types[currentTarget.selectedIndex]!)}>
              {types.map((type) => (
                <option key={taskQuery(type)} value={taskQuery(type)}>
                  {labelOf(type)}
                </option>
              ))}
            </select>
          </label>
          <TrialOf key={chosen} query={chosen} route={route} />
        </Card>
      )}
    </>
  );
}

function TrialOf({ query, route }: { query: string; route: Route }) {
  const { data, error } = usePolled<TaskView>(query);
  if (data) return <TrialForm example={data.example} route={route} />;
  if (!(error instanceof Refusal)) return <Pending error={error} />;
  const { workflow, task } = typeIn(route);
  return (
    <Problem>
      The workflow “{workflow}” has no task type “{task}”. Choose one above.
    </Problem>
  );
}
