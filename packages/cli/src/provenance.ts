import type { Fact } from "@runcast/studies/report";
import { counted } from "./wording.ts";

/** What a report was made from, so that a reader can make it again. */
export function provenance(files: string[], events: number): Fact[] {
  const history = files.map((file) => (file === "-" ? "standard input" : file)).join(", ");
  return [
    ["History", `${history} (${counted(events, "event")})`],
    ["Command", commandLine()],
  ];
}

/** As typed, without the options that change no figure, so that equal inputs give equal reports. */
function commandLine(): string {
  const words = process.argv.slice(2);
  const kept = words.filter(
    (word, at) => !/^--(json|threads|report)(=|$)/.test(word) && !["--threads", "--report"].includes(words[at - 1]!),
  );
  const quoted = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  return ["runcast", ...kept.map(quoted)].join(" ");
}
