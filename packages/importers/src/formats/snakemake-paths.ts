import { resolve, sep } from "node:path";
import { STANDARD_INPUT } from "../text/source.ts";
import type { ImportContext, JobNames } from "./format.ts";

const EXTENSIONS = /([._](benchmarks?|bench|bmk|tsv|csv|txt|jsonl|log|gz))+$/i;
const BENCHMARK_FOLDER = /^\.?bench(marks?|marking)?$/i;

/** A plain benchmark does not name its rule, so the path or an option has to. */
export function namesInPath(path: string, { options, note }: ImportContext): JobNames {
  if (path === STANDARD_INPUT) {
    if (options.task) return { task: options.task };
    throw new Error("a plain Snakemake benchmark does not name its rule; pass --task");
  }
  const segments = resolve(path).split(sep);
  if (options.pathPattern) return matchPattern(options.pathPattern, segments.join("/"), options.task);

  const stem = segments.pop()?.replace(EXTENSIONS, "") ?? "";
  const folder = segments.findLastIndex((segment) => BENCHMARK_FOLDER.test(segment));
  const [rule, ...rest] = folder < 0 ? [] : segments.slice(folder + 1);
  const subject = [...rest, stem].join("/");
  if (options.task) return { task: options.task, subject };
  note(
    `plain benchmarks were named after their ${rule ? "folder" : "file"}; --task or --path-pattern names their rule`,
  );
  return rule ? { task: rule, subject } : { task: stem };
}

/** The pattern matches the end of the path. Placeholders other than `{task}` make up the subject. */
function matchPattern(pattern: string, path: string, task?: string): JobNames {
  const parts = pattern.split(/\{(\w+)\}/);
  const placeholders = parts.filter((_, at) => at % 2 === 1);
  const source = parts.map((part, at) => {
    if (at % 2 === 0) return part.replace(/[^\w/]/g, "\\$&");
    return part === "task" ? "([^/.]+)" : "([^/]+)";
  });
  const values = new RegExp(`(?:^|/)${source.join("")}(?:\\.gz)?$`).exec(path)?.slice(1);
  if (!values) throw new Error(`the path does not end in ${pattern}`);
  const named = values[placeholders.indexOf("task")] ?? task;
  if (!named) throw new Error("--path-pattern needs {task}, unless --task is given");
  return { task: named, subject: values.filter((_, at) => placeholders[at] !== "task").join(",") || undefined };
}
