import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import type { Usage } from "@runcast/contract";
import {
  endedChildrenCpu,
  endedChildrenIo,
  inheritedDescriptors,
  inTerminalForeground,
  treeMemoryBytes,
} from "./procfs.ts";

const FORWARDED_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGALRM"] as const;
const KEYBOARD_SIGNALS = new Set<NodeJS.Signals>(["SIGINT", "SIGQUIT"]);
/** Signals that leave no core dump. Dying of another would overwrite the command's dump with Node's. */
const REPEATABLE_SIGNALS = new Set([
  "SIGHUP",
  "SIGINT",
  "SIGKILL",
  "SIGTERM",
  "SIGUSR1",
  "SIGUSR2",
  "SIGALRM",
  "SIGPIPE",
]);
/** Memory is sampled at a twentieth of the time run so far, within these bounds. */
const SAMPLE_INTERVAL_MS = { shortest: 5, longest: 500 };

export interface Outcome {
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  /** Signals that were sent to the wrapper while the command ran. */
  received: Set<NodeJS.Signals>;
  durationSeconds: number;
  usage: Usage;
}

/** Runs the command on this process's own streams. No other child may end meanwhile, or it is counted too. */
export async function execute([program, ...args]: [string, ...string[]]): Promise<Outcome> {
  const stdio = descriptorsToPass();
  // A shell that became this process by `exec` leaves its earlier children on the counters.
  const usageBefore = childrenUsage();
  const received = new Set<NodeJS.Signals>();
  const forward = (signal: NodeJS.Signals) => {
    received.add(signal);
    // A terminal has told the command already, and many programs take a second Ctrl-C as "abort".
    if (!(KEYBOARD_SIGNALS.has(signal) && (inTerminalForeground() ?? isatty(0)))) child.kill(signal);
  };
  // These stay after the command has ended, so that a late signal cannot lose its event.
  for (const signal of FORWARDED_SIGNALS) process.on(signal, forward);

  const startMs = performance.now();
  const child = spawn(program, args, { stdio });
  const stopSampling = sampleMemory(child, startMs);
  const [exitCode, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
  const durationSeconds = Math.round((performance.now() - startMs) * 1000) / 1e6;
  const usage = { ...growth(usageBefore, childrenUsage()), peakMemoryBytes: stopSampling() };
  return { exitCode, signal, received, durationSeconds, usage };
}

/** Ends this process the way the command ended. */
export function exitLike({ exitCode, signal }: Outcome): never {
  if (signal && REPEATABLE_SIGNALS.has(signal)) {
    // Removing a signal's last listener restores the system's default, also where Node had its own (SIGPIPE).
    if (signal !== "SIGKILL") process.on(signal, () => {}).removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
  process.exit(signal ? 128 + constants.signals[signal] : exitCode);
}

function descriptorsToPass(): (number | "ignore")[] {
  const passed = [0, 1, 2, ...inheritedDescriptors()];
  return Array.from({ length: Math.max(...passed) + 1 }, (_, fd) => (passed.includes(fd) ? fd : "ignore"));
}

function childrenUsage(): Usage {
  return { ...endedChildrenCpu(), ...endedChildrenIo() };
}

function growth(before: Usage, after: Usage): Usage {
  const fields = Object.keys(after) as (keyof Usage)[];
  const grown = (field: keyof Usage) => Math.max(0, (after[field] ?? 0) - (before[field] ?? 0));
  return Object.fromEntries(fields.map((field) => [field, Math.round(grown(field) * 100) / 100]));
}

/** Returns a function that stops sampling and gives the peak, unknown if the command ended before the first sample. */
function sampleMemory({ pid }: ChildProcess, startMs: number): () => number | undefined {
  let peakBytes = 0;
  let timer: NodeJS.Timeout;
  const schedule = () => {
    const { shortest, longest } = SAMPLE_INTERVAL_MS;
    const intervalMs = Math.min(Math.max((performance.now() - startMs) / 20, shortest), longest);
    timer = setTimeout(sample, intervalMs).unref();
  };
  const sample = () => {
    if (pid) peakBytes = Math.max(peakBytes, treeMemoryBytes(pid));
    schedule();
  };
  schedule();
  return () => {
    clearTimeout(timer);
    return peakBytes || undefined;
  };
}
