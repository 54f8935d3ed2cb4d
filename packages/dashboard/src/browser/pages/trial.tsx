import type { TaskRow, TaskView } from "../../views.ts";
import { usePolled } from "../api.ts";
import { Card, Pending, Title } from "../parts.tsx";
import { type Route, replaceQuery, taskQuery } from "../route.ts";
import { TRIAL_NOTE, TrialForm } from "../trial/form.tsx";

export function TrialPage({ tasks, route: { page, query } }: { tasks: TaskRow[]; route: Route }) {
  const labelOf = ({ workflow, task }: TaskRow) => `${workflow} / ${task}`;
  const types = tasks.toSorted((a, b) => labelOf(a).localeCompare(labelOf(b)));
  const chosen =
    types.find(({ workflow, task }) => workflow === query.get("workflow") && task === query.get("task")) ?? types[0];
  const choose = ({ workflow, task }: TaskRow) => replaceQuery(page, { workflow, task });
  return (
    <>
      <Title>Try a prediction</Title>
      {chosen === undefined ? (
        <Card title="Nothing to predict yet" note="Runcast needs one finished run of a task before it answers." />
      ) : (
        <Card title="What would a scheduler be told?" note={TRIAL_NOTE}>
          <label class="field chooser">
            Task type
            <select
              value={taskQuery(chosen)}
              onChange={({ currentTarget }) => choose(types[currentTarget.selectedIndex]!)}
            >
              {types.map((type) => (
                <option key={taskQuery(type)} value={taskQuery(type)}>
                  {labelOf(type)}
                </option>
              ))}
            </select>
          </label>
          <TrialOf key={taskQuery(chosen)} query={taskQuery(chosen)} />
        </Card>
      )}
    </>
  );
}

function TrialOf({ query }: { query: string }) {
  const { data, error } = usePolled<TaskView>(query);
  if (!data) return <Pending error={error} />;
  return <TrialForm type={{ workflow: data.workflow, task: data.task }} example={data.example} />;
}
