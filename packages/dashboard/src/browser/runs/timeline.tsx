import type { RunTimeline, TimelineBar, TimelineStage } from "@runcast/contract";
import { count, counted, duration } from "../../format.ts";
import { taskQuery } from "../route.ts";
import { Breakable } from "./breakable.tsx";
import { endMsOf, inLanes, type TimeAxis, timeAxisOf } from "./layout.ts";

const STATES = ["finished", "failed", "cancelled", "interrupted", "running", "queued", "expected"] as const;
/** A label centred on a tick nearer to an edge than this would stick out. */
const EDGE_SHARE = 0.07;
/** Many lanes get thinner, to fit their row. */
const LANE_PIXELS = 16;

const percentOf = (share: number) => `${100 * share}%`;

function spanning({ shareAt }: TimeAxis, fromMs: number, toMs = fromMs) {
  return { left: percentOf(shareAt(fromMs)), width: percentOf(shareAt(toMs) - shareAt(fromMs)) };
}

export function Timeline({ run }: { run: RunTimeline }) {
  const { workflow, stages, finishAt, state, at } = run;
  const axis = timeAxisOf(run);
  const isUnderWay = state !== "ended";
  const finish = isUnderWay && !run.isWrappingUp ? finishAt : undefined;
  const backdrop = (
    <>
      {finish && <span class="finish" style={spanning(axis, Date.parse(finish.p05), Date.parse(finish.p95))} />}
      {axis.ticksMs.map((atMs) => (
        <span key={atMs} class="tick" style={spanning(axis, atMs)} />
      ))}
      {isUnderWay && <span class="now" style={spanning(axis, Date.parse(at))} />}
    </>
  );
  const keys = [
    ...STATES.filter((each) => stages.some((stage) => stage[each] > 0)).map((each) => [each, each]),
    ...(isUnderWay ? [["now", "now"]] : []),
    ...(finish ? [["finish", "finish, nine times in ten"]] : []),
  ];
  return (
    <div class="timeline">
      <p class="keys muted">
        {keys.map(([look, label]) => (
          <span key={look}>
            <span class={`key ${look}`} /> {label}
          </span>
        ))}
      </p>
      <Ticks axis={axis} />
      <ol>
        {stages.map((stage) => (
          <li key={stage.task}>
            <div>
              <a class="name" href={`#/${taskQuery({ workflow, task: stage.task })}`}>
                <Breakable>{stage.task}</Breakable>
              </a>
              <span class="muted aside">{countsText(stage)}</span>
            </div>
            <div class="track" aria-hidden="true">
              {backdrop}
              <Bars bars={stage.bars} axis={axis} />
            </div>
          </li>
        ))}
      </ol>
    </div>
  );
}

function Ticks({ axis: { ticksMs, shareAt, stepSeconds } }: { axis: TimeAxis }) {
  const clock = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  const format = new Intl.DateTimeFormat("en", {
    ...(stepSeconds >= 86_400 ? { month: "short", day: "numeric" } : clock),
    ...(stepSeconds >= 21_600 && stepSeconds < 86_400 && { weekday: "short" }),
    ...(stepSeconds < 60 && { second: "2-digit" }),
  });
  const labelled = ticksMs.filter((atMs) => Math.abs(shareAt(atMs) - 0.5) < 0.5 - EDGE_SHARE);
  return (
    <div class="ticks muted" aria-hidden="true">
      <div>
        {labelled.map((atMs) => (
          <span key={atMs} style={{ left: percentOf(shareAt(atMs)) }}>
            {format.format(atMs)}
          </span>
        ))}
      </div>
    </div>
  );
}

function Bars({ bars, axis }: { bars: TimelineBar[]; axis: TimeAxis }) {
  const placed = inLanes(bars);
  const lanes = 1 + Math.max(...placed.map(({ lane }) => lane));
  return (
    <div class="lanes" style={{ height: `${LANE_PIXELS * lanes}px` }}>
      {placed.map(({ bar, lane }, index) => {
        const [fromMs, toMs] = [Date.parse(bar.from), Date.parse(bar.to)];
        const place = { top: percentOf(lane / lanes), height: percentOf(0.85 / lanes) };
        return (
          <span key={index} title={barText(bar)}>
            {bar.expectedEnd && <span class="expected" style={{ ...place, ...spanning(axis, toMs, endMsOf(bar)) }} />}
            <span class={bar.state} style={{ ...place, ...spanning(axis, fromMs, toMs) }} />
          </span>
        );
      })}
    </div>
  );
}

function countsText(stage: TimelineStage): string {
  return STATES.flatMap((state) => (stage[state] > 0 ? `${count(stage[state])} ${state}` : [])).join(", ");
}

function barText({ state, from, to, tasks, id, subject }: TimelineBar): string {
  const what = tasks > 1 ? counted(tasks, "task") : (subject ?? id ?? "1 task");
  return `${what}: ${state}, ${duration((Date.parse(to) - Date.parse(from)) / 1000)}`;
}
