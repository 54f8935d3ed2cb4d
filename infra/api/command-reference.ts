import type { Command } from "commander";
import { program } from "../../packages/cli/src/program.ts";

/** One line for each command, in the groups of `runcast --help`. */
export function commandReference(): string {
  const headings = new Set(program.commands.map((command) => command.helpGroup()));
  return [
    "# Commands",
    "`runcast COMMAND --help` lists a command's arguments and options. `npm run schemas` writes this page.",
    ...[...headings].flatMap((heading) => [
      `## ${heading.replace(/:$/, "")}`,
      program.commands
        .filter((command) => command.helpGroup() === heading)
        .map(lineOf)
        .join("\n"),
    ]),
  ].join("\n\n");
}

function lineOf(command: Command): string {
  const subcommands = command.commands.map((each) => `\`${each.name()}\``).join(", ");
  return `- \`${command.name()}\`${subcommands && ` (${subcommands})`}: ${command.summary() || command.description()}`;
}
