import { connect } from "../connection.ts";
import type { ConnectionOptions } from "../connection-option.ts";
import { secondsOf } from "../planning/arguments.ts";
import { durationText } from "../planning/output.ts";
import { printable } from "../terminal.ts";
import { nameOf } from "./wording.ts";

export interface DeadlineOptions extends ConnectionOptions {
  workflow: string;
  run?: string;
}

export async function setDeadline(when: string, options: DeadlineOptions): Promise<void> {
  const { workflow, run } = options;
  const dueAt = /^\d{4}-/.test(when) ? when : undefined;
  const withinSeconds = dueAt || when === "none" ? undefined : secondsOf("the deadline", when);
  await connect(options).admin.deadline({ workflow, run, dueAt, withinSeconds });
  const subject = run === undefined ? `Each run of ${printable(workflow)}` : nameOf({ workflow, run });
  const due = withinSeconds === undefined ? dueAt && `at ${dueAt}` : `${durationText(withinSeconds)} after its start`;
  console.log(due ? `${subject} is due ${due}.` : `${subject} now has no such deadline.`);
}
