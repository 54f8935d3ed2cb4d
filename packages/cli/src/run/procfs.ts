import { readdirSync, readFileSync, readlinkSync } from "node:fs";

// Node has no wait4(), so what a child used is read from Linux's /proc. Elsewhere all of it is unknown.

/** USER_HZ, which Linux fixes for every program. */
const TICKS_PER_SECOND = 100;
const STAT_FIELDS = { processGroup: 5, terminalGroup: 8, childUserTicks: 16, childSystemTicks: 17 };

/** CPU time of the children that have ended, and of all that they waited for. */
export function endedChildrenCpu(): { userCpuSeconds: number; systemCpuSeconds: number } | undefined {
  const userTicks = ownStat("childUserTicks");
  const systemTicks = ownStat("childSystemTicks");
  if (userTicks === undefined || systemTicks === undefined) return undefined;
  return { userCpuSeconds: userTicks / TICKS_PER_SECOND, systemCpuSeconds: systemTicks / TICKS_PER_SECOND };
}

/** Bytes that the ended children passed through read and write calls, whether or not a cache served them. */
export function endedChildrenIo(): { readBytes: number; writeBytes: number } | undefined {
  // A process's counters are its threads' plus its ended children's. This thread goes last, as reading counts too.
  const otherThreads = list("self/task").filter((thread) => Number(thread) !== process.pid);
  const threads = [...otherThreads, process.pid].map((thread) => read(`self/task/${thread}/io`));
  const whole = read("self/io");
  if (!whole || threads.includes("")) return undefined;
  const ofChildren = (name: string) => threads.reduce((rest, text) => rest - field(text, name), field(whole, name));
  const lastReadBytes = threads.at(-1)?.length ?? 0;
  return { readBytes: Math.max(0, ofChildren("rchar") - lastReadBytes), writeBytes: Math.max(0, ofChildren("wchar")) };
}

/** The most that a process and its descendants are known to have held: all of them now, or one at its peak. */
export function treeMemoryBytes(pid: number): number {
  const statuses = processTree(String(pid)).map((member) => read(`${member}/status`));
  const residentKibibytes = statuses.reduce((sum, status) => sum + field(status, "VmRSS"), 0);
  return 1024 * Math.max(residentKibibytes, ...statuses.map((status) => field(status, "VmHWM")));
}

/** Whether a terminal's Ctrl-C reaches this process's group. */
export function inTerminalForeground(): boolean | undefined {
  const group = ownStat("processGroup");
  return group === undefined ? undefined : group === ownStat("terminalGroup");
}

/** Open descriptors past the standard three, less Node's own: its event queues, and pipes to itself. */
export function inheritedDescriptors(): number[] {
  const open = list("self/fd").map((fd) => ({
    fd: Number(fd),
    target: orElse("", () => readlinkSync(`/proc/self/fd/${fd}`)),
  }));
  const standard = new Set(open.filter(({ fd }) => fd <= 2).map(({ target }) => target));
  const isNodes = (target: string) =>
    target.startsWith("anon_inode:") ||
    (target.startsWith("pipe:") && !standard.has(target) && open.filter((other) => other.target === target).length > 1);
  return open.filter(({ fd, target }) => fd > 2 && target && !isNodes(target)).map(({ fd }) => fd);
}

function processTree(pid: string): string[] {
  const children = list(`${pid}/task`).flatMap((thread) => read(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
  return [pid, ...children.flatMap(processTree)];
}

function ownStat(name: keyof typeof STAT_FIELDS): number | undefined {
  const stat = read("self/stat");
  // Field 2 is the program's name in brackets, which may itself hold spaces and brackets.
  const fromThirdField = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return stat ? Number(fromThirdField[STAT_FIELDS[name] - 3]) : undefined;
}

function field(text: string, name: string): number {
  return Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(text)?.[1] ?? 0);
}

function read(path: string): string {
  return orElse("", () => readFileSync(`/proc/${path}`, "latin1"));
}

function list(path: string): string[] {
  return orElse([], () => readdirSync(`/proc/${path}`));
}

/** A process can end between any two reads. */
function orElse<T>(absent: T, attempt: () => T): T {
  try {
    return attempt();
  } catch {
    return absent;
  }
}
