import { Command, InvalidArgumentError } from "commander";
import { addDatasetOptions, type DatasetOptions } from "../dataset-options.ts";
import { commaList, texts } from "../option-values.ts";
import { addStudyOptions, type StudyOptions } from "../studies/options.ts";

type Named<T> = [name: string, value: T];

interface Options extends StudyOptions, DatasetOptions {
  features?: Named<string[]>[];
  complexity?: string[];
  define?: Named<string>[];
}

export const predictabilityCommand = addDatasetOptions(
  addStudyOptions(new Command("predictability")),
  "a typical input of the task, on which to time the feature extractors",
)
  .description("find how predictable a task is, from which features and after how many runs, after Miu and Missier")
  .option("--features <[name=]a,b,c*>", "a feature set, in place of the usual ones; repeatable", featureSet)
  .option("--complexity <term>", "regress on a term such as 'p*N*log(N)' and its lower orders; repeatable", texts)
  .option("--define <name=expression>", "a short name for use in --complexity; repeatable", definition)
  .action(async (files: string[], options: Options) => {
    const [{ predictability, predictabilityReport }, { runStudy }] = await Promise.all([
      import("@runcast/studies"),
      import("../studies/run-study.ts"),
    ]);
    const { features: sets, define: definitions } = options;
    await runStudy(
      files,
      options,
      (events, shared) => predictability(events, { ...options, ...shared, sets, definitions }),
      predictabilityReport,
    );
  });

function featureSet(text: string, earlier: Named<string[]>[] = []): Named<string[]>[] {
  const [name, list] = named(text) ?? [text, text];
  if (earlier.some(([other]) => other === name)) throw new InvalidArgumentError("Another set has that name.");
  return [...earlier, [name, commaList(list)]];
}

function definition(text: string, earlier: Named<string>[] = []): Named<string>[] {
  const pair = named(text);
  if (!pair) throw new InvalidArgumentError("Expected a name, = and an expression.");
  return [...earlier, pair];
}

function named(text: string): Named<string> | undefined {
  const at = text.indexOf("=");
  return at < 1 ? undefined : [text.slice(0, at).trim(), text.slice(at + 1)];
}
