import type { GuardRails, Mode, Rail } from "@runcast/contract";
import { limitText } from "@runcast/decisions/wording";
import { ABSENT, percent } from "../../format.ts";
import { Badge, Card, type Look } from "../parts.tsx";
import { type Column, Table } from "../table.tsx";

export const MODES: Record<Mode, Look> = {
  on: { label: "On", tone: "good", meaning: "The advice is applied" },
  "log-only": { label: "Log-only", tone: "active", meaning: "The advice is recorded, and tasks keep their own limits" },
  off: { label: "Off", tone: "quiet", meaning: "Tasks keep their own limits" },
};

const COLUMNS: Column<Rail>[] = [
  {
    heading: "For",
    cell: ({ workflow, task }) =>
      workflow === undefined ? (
        "Everything"
      ) : (
        <>
          <span class="name">{task ?? "Every task"}</span> <span class="name muted">in {workflow}</span>
        </>
      ),
  },
  { heading: "Mode", cell: ({ mode }) => (mode ? <Badge look={MODES[mode]} /> : ABSENT) },
  { heading: "Time floor", look: "number wide", cell: ({ floorSeconds }) => limitText("seconds", floorSeconds) },
  { heading: "Memory floor", look: "number wide", cell: (rail) => limitText("memoryBytes", rail.floorMemoryBytes) },
  { heading: "Largest cut", look: "number wide", cell: ({ largestCut }) => percent(largestCut) },
];

export function RailsCard({ guardRails: { rails, stopped } }: { guardRails: GuardRails }) {
  const meaning =
    rails.length > 0
      ? "Each setting comes from the narrowest rail that has it."
      : "None is set, so advice is applied with no floor and no largest cut.";
  return (
    <Card title="Guard rails" note={stopped ? "None of them counts while all advice is switched off." : meaning}>
      {rails.length > 0 && <Table columns={COLUMNS} rows={rails} />}
      <p class="muted">
        <code>runcast rails set</code> changes them, and <code>runcast rails stop</code> switches all advice off at
        once.
      </p>
    </Card>
  );
}

export function StoppedNotice() {
  return (
    <p class="notice warning">
      All advice is switched off, and every task keeps its own limits, until <code>runcast rails resume</code>.
    </p>
  );
}
