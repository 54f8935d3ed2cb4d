import type { InputValue } from "@runcast/contract";
import { parseInput } from "@runcast/importers/values";
import { datasetInputs } from "../dataset-options.ts";
import type { RunOptions } from "./options.ts";
import { bytesAt, sumIfKnown } from "./sizes.ts";

type Inputs = Record<string, InputValue>;
type InputSource = (options: RunOptions) => Inputs | Promise<Inputs>;

/** Where inputs come from. A later source overrides an earlier one. */
const SOURCES: InputSource[] = [extractedInputs, fileSizeInputs, ({ input }) => statedInputs("--input", input)];

/** All sources are read before the clock starts. */
export async function gatherInputs(options: RunOptions): Promise<Inputs> {
  let inputs: Inputs = {};
  for (const source of SOURCES) inputs = { ...inputs, ...(await source(options)) };
  return inputs;
}

/** A data set that we cannot read is no reason to keep the command from running. */
function extractedInputs(options: RunOptions): Promise<Inputs> {
  return datasetInputs(options).catch((error: Error) => {
    console.error(`runcast: the data set's features are left out: ${error.message}`);
    return {};
  });
}

function fileSizeInputs({ inputFile }: RunOptions): Inputs {
  if (!inputFile) return {};
  const sizes = inputFile.map(bytesAt);
  const bytes = sumIfKnown(sizes);
  if (bytes !== undefined) return { bytes };
  console.error(`runcast: cannot tell the size of ${inputFile[sizes.indexOf(undefined)]}, so \`bytes\` is left out`);
  return {};
}

export function statedInputs(flag: string, texts: string[] = []): Inputs {
  const pairs = texts.map((pair) => {
    const equalsAt = pair.indexOf("=");
    if (equalsAt < 1) throw new Error(`${flag} must look like NAME=VALUE, not "${pair}"`);
    return [pair.slice(0, equalsAt), pair.slice(equalsAt + 1)] as const;
  });
  // An empty value is what an unset shell variable gives: missing, rather than a label.
  return Object.fromEntries(pairs.filter(([, text]) => text !== "").map(([name, text]) => [name, parseInput(text)]));
}
