import { SingleBar } from "cli-progress";
import Table from "cli-table3";

export const PARAGRAPH_COLUMNS = 100;

const NO_BORDERS = Object.fromEntries(
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid middle"
    .split(" ")
    .map((part) => [part, ""]),
);

/** The first `textColumns` are aligned left and the rest right. */
export function textTable(headings: string[], rows: string[][], { textColumns }: { textColumns: number }): string {
  const table = new Table({
    head: headings.map(printable),
    chars: NO_BORDERS,
    colAligns: headings.map((_, column) => (column < textColumns ? "left" : "right")),
    style: { head: [], border: [], "padding-left": 0, "padding-right": 2 },
  });
  table.push(...rows.map((row) => row.map(printable)));
  return table.toString().replace(/ +$/gm, "");
}

/** Breaks only between words, so that a name can be copied whole. */
export function paragraph(text: string): string {
  return printable(text)
    .replace(new RegExp(`(.{1,${PARAGRAPH_COLUMNS}})(?: |$)`, "g"), "$1\n")
    .trimEnd();
}

/** A task's name must not be able to send commands to the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, "\uFFFD");
}

export function percent(ratio: number | null | undefined): string {
  return typeof ratio === "number" ? `${(100 * ratio).toFixed(1)}%` : "-";
}

export interface Progress {
  update: (done: number, total: number) => void;
  stop: () => void;
}

/** Drawn on standard error, and only on a terminal. */
export function progressBar(label: string): Progress {
  const bar = new SingleBar({ format: `${label} {bar} {percentage}%`, clearOnComplete: true, linewrap: true });
  bar.start(1, 0);
  return {
    update(done, total) {
      bar.setTotal(total);
      bar.update(done);
    },
    stop: () => bar.stop(),
  };
}
