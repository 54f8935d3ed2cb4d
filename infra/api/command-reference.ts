import type { Command } from "commander";
import { program } from "../../packages/cli/src/program.ts";

const WIDTH = 110;

/** Every command's own help, as one page. */
export function commandReference(): string {
  return ["# Commands", "Written by `npm run schemas` from the commands' own help.", ...sectionsOf(program)].join(
    "\n\n",
  );
}

function sectionsOf(command: Command, path = command.name()): string[] {
  command.configureOutput({ getOutHelpWidth: () => WIDTH, getOutHasColors: () => false });
  return [
    `## \`${path}\`\n\n\`\`\`\n${command.helpInformation()}\`\`\``,
    ...command.commands.flatMap((each) => sectionsOf(each, `${path} ${each.name()}`)),
  ];
}
