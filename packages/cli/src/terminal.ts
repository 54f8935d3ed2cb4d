import { SingleBar } from "cli-progress";
import stringWidth from "string-width";

export const PARAGRAPH_COLUMNS = 100;

/** The first `textColumns` are aligned left and the rest right. */
export function textTable(headings: string[], rows: string[][], { textColumns }: { textColumns: number }): string {
  const lines = [headings, ...rows].map((row) => row.map(printable));
  const widths = headings.map((_, at) =>
    lines.reduce((widest, line) => Math.max(widest, stringWidth(line[at] ?? "")), 0),
  );
  const padded = (cell: string, at: number) => {
    const spaces = " ".repeat(widths[at]! - stringWidth(cell));
    return at < textColumns ? cell + spaces : spaces + cell;
  };
  return lines.map((line) => line.map(padded).join("  ").trimEnd()).join("\n");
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

/** No forecast is certain, and its far tails are the least known. */
export function chanceText(chance: number | undefined): string {
  if (chance === undefined) return "-";
  return chance > 0.99 ? "over 99%" : chance < 0.01 ? "under 1%" : `${Math.round(100 * chance)}%`;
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
